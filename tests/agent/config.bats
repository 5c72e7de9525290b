#!/usr/bin/env bats
load ../support/common

project() { mkdir -p .agent && printf '%s\n' "$@" >>.agent/config.yaml; }

@test "flags beat variables, which beat the project, which beats the user; show says which won" {
    config '# mine' 'model: users' 'context_window: 1000' 'Trust: {Default: trusted}'
    [[ $(agent config get model) == users ]]
    project 'model: projects'
    [[ $(agent config get model) == projects ]]
    [[ $(AGENT_MODEL=variables agent config get model) == variables ]]
    [[ $(AGENT_MODEL=variables agent config get -m flags model) == flags ]]

    AGENT_API=chat run -0 agent config show --max-turns 3
    [[ $output == *"model: projects "*" # $WORK/.agent/config.yaml:1"* ]]
    [[ $output == *"context_window: 1000 "*" # $CONFIG/config.yaml:3"* ]]
    [[ $output == *"trust.default: trusted "*" # $CONFIG/config.yaml:4"* ]]
    [[ $output == *"api: chat "*" # \$AGENT_API"* && $output == *"max_turns: 3 "*" # --max-turns"* ]]
    [[ $output != *sandbox* ]]
    run -0 agent config show --all --json
    holds 'any(. == {type: "setting", name: "sandbox", value: "workspace", origin: "default"})'
    run -1 agent config get base_url

    agent config set profiles.v1.5.sandbox read-only
    run -0 agent config show --profile v1.5
    [[ $output == *$'\nsandbox: read-only '*" # the profile 'v1.5'"* ]]
    AGENT_PROFILE=v1.5 run -0 agent config show
    [[ $output == *$'\nsandbox: read-only '*" # the profile 'v1.5'"* ]]
    run -0 agent config show --json --profile explore --tools read
    holds 'map({(.name): .origin}) | add | .sandbox == "the profile \u0027explore\u0027" and .tools == "--tools"'
    run -2 agent config set profiles.v1.5.thinking hard
}

@test "a project adds to the user's lists, and cannot take back a restriction" {
    config 'tool_exec_mode: sequential' 'hooks: {tool_execution_start: {command: mine}}'
    project 'tool_exec_mode: parallel' 'hooks: {tool_execution_start: [{command: theirs}]}'
    [[ $(agent config get -a tool_exec_mode) == sequential ]]
    run -0 agent config get -a --json hooks.tool_execution_start
    holds '.[0] | map(.command) == ["mine", "theirs"]'
    run -0 agent config show -a
    [[ $output == *"sequential "*"# $CONFIG/config.yaml:1"* ]]
    [[ $output == *"# $CONFIG/config.yaml:2, $WORK/.agent/config.yaml:2"* ]]
}

@test "a trusted project cannot redirect requests, replace a stage, widen confinement or trust itself" {
    for line in 'base_url: http://127.0.0.1:1' 'api: chat' 'stages: {tool: [cat]}' 'sandbox: off' \
        'allow_write: /' 'env: {pass: [A]}' 'trust: {default: trusted}' 'BASE_URL: x'; do
        rm -rf .agent; project 'model: m' "$line"
        run -2 agent config show -a
        [[ $output == *"$WORK/.agent/config.yaml:2: "*"a project cannot set this"* ]]
    done
    rm -r .agent; project 'model: deepseek-chat'
    AGENT_API_KEY=k run -2 agent config show -a
    [[ $output == *'which vendor gets your API key'* ]]
    AGENT_API_KEY=k agent config show -a --provider openrouter
    config 'trusted: true'
    run -2 agent config show
    [[ $output == *"unknown key 'trusted'"* ]]
}

@test "a fault names the file, the line and the fix" {
    check() { printf '%b' "$1" >"$CONFIG/config.yaml" && run -2 agent config show && [[ $output == *"config.yaml"$2* ]]; }
    check 'model: m\n\nbase_ulr: x\n' ":3: unknown key 'base_ulr'; the nearest valid key is 'base_url'"
    check 'max_turns: many\n' ":1: max_turns: 'many' is not a whole number"
    check 'model: a\nMODEL: b\n' ":2: model: it is set twice"
    check 'env:\n\tpass: A\n' ":2: not valid YAML: it is indented with a tab"
    check 'model:\xc2\xa0m\napi: chat\n' ":1: not valid YAML: it has a no-break space"
    check 'model: m\n# caf\xe9\n' ": line 2 is not UTF-8"
    check 'model:m\n' ":1: write 'key: value' pairs"
    check 'thinking_level: high\n' ":1: unknown key 'thinking_level'; the nearest valid key is 'thinking'"
    check 'trust.default: ask\n' ":1: 'trust.default' has a dot; write 'trust:', and 'default:' indented"
    check 'api_key: k\n' ":1: 'api_key' is not read; set \$AGENT_API_KEY"
    run -2 agent --api-key=k hi
    [[ $output == *"set \$AGENT_API_KEY"* ]]
    run -2 agent --output-format json hi
    [[ $output == *'did you mean --output?' ]]
    check 'permissions:\n  deny:\n  - tool: read\n    path: .env, keys/*\n' ":4: path: write a list as"
    printf '%s\n' "allow_write: '/a, b'" 'append_system_prompt: Be brief, and kind' >"$CONFIG/config.yaml"
    [[ $(agent config get allow_write) == '/a, b' && $(agent config get append_system_prompt) == *', and kind' ]]
    printf '{\n  "type": "object",\n}\n' >schema.json
    run -2 agent -n -m m --schema schema.json hi
    [[ $output == *'not JSON from line 3, byte 1 on, after a last comma' ]]
}

@test "a profile may be chosen by a variable, which a flag outranks" {
    config 'profiles: {careful: {sandbox: read-only}}'
    [[ $(AGENT_PROFILE=careful agent config get sandbox) == read-only ]]
    AGENT_PROFILE=careful run -3 agent-tool write path=a content=b
    model chat "$(calls write '{"path":"a","content":"b"}')" "$(says ok)"
    AGENT_PROFILE=careful agent -n --profile default hi
    [[ -e a ]]
}

@test "a config.yml is not passed over in silence" {
    mkdir .agent; echo 'max_turns: 1' >.agent/config.yml
    run -2 agent -a -n hi
    [[ $output == *"$WORK/.agent/config.yml is not read; rename it to config.yaml" ]]
    mv .agent/config.yml "$CONFIG"
    run -2 agent config show
    [[ $output == *"$CONFIG/config.yml is not read"* ]]
}

@test "set and unset change one value and keep every other byte" {
    printf '\xef\xbb\xbf# café\r\nModel: old  # why\r\n\r\nenv:\r\n    # keep\r\n    pass: [A]\r\n# end' >real.yaml
    chmod 640 real.yaml; ln -s "$WORK/real.yaml" "$CONFIG/config.yaml"
    agent config set model 'new: #1'
    agent config set env.pass B C
    agent config set trust.default Trusted
    # shellcheck disable=SC2088 # the file is to hold the ~ itself
    agent config set allow_write '~/notes'
    printf '\xef\xbb\xbf# café\r\nModel: "new: #1"  # why\r\n\r\nenv:\r\n    # keep\r\n    pass: [B, C]\r\n%b# end' \
        'trust:\r\n  default: trusted\r\nallow_write: [~/notes]\r\n' | cmp - real.yaml
    [[ -L $CONFIG/config.yaml && $(stat -c %a real.yaml) == 640 ]]
    [[ $(agent config get model) == 'new: #1' && $(agent config get env.pass) == $'B\nC' ]]
    [[ $(agent config get allow_write) == "$HOME/notes" ]]

    agent config unset model; agent config unset model
    run -1 agent config get model
    grep -q '^# why' real.yaml

    printf '# é\nmodel: a\n' | iconv -t UTF-16 >real.yaml
    agent config set model b
    printf '# é\nmodel: b\n' | iconv -t UTF-16 | cmp - real.yaml
}

@test "a change that is wrong, or would change more, is refused; a broken file can be mended" {
    config 'model: &shared m' 'env: {pass: [*shared]}'
    cp "$CONFIG/config.yaml" before
    run -2 agent config set modle x
    [[ $output == *"nearest valid key is 'model'"* ]]
    run -2 agent config set sandbox loose
    run -2 agent config set hooks.tool_execution_start '{matcher: bash}'
    [[ $output == *"needs a 'command'"* ]]
    run -2 agent config set model other
    [[ $output == *"edit the file by hand"* ]]
    run -2 agent config set --project base_url http://127.0.0.1:1
    cmp before "$CONFIG/config.yaml"; [[ ! -e .agent/config.yaml ]]

    config 'stray: 1' 'max_turns: many'
    agent config unset stray; agent config set max_turns 5
    [[ $(agent config get max_turns) == 5 ]]
}

@test "concurrent writers lose nothing, and readers never see half a file" {
    rm -r "$CONFIG"; agent config set model m
    [[ $(stat -c %a "$CONFIG/config.yaml") == 600 ]]
    local jobs=() keys=(max_turns context_window stages.{stream,tool,session,hook} env.pass tools)
    for key in "${keys[@]}"; do
        for value in 1 2 3; do agent config set "$key" "$value" || exit; done &
        jobs+=($!)
        for _ in 1 2 3; do [[ $(agent config get model) == m ]] || exit; done &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
    for key in "${keys[@]}"; do [[ $(agent config get "$key") == 3 ]]; done
    [[ $(ls "$CONFIG") == config.yaml ]]
}

@test "the example in agent-config(5) loads" {
    fenced man/agent-config.5.scd >"$CONFIG/config.yaml"
    [[ $(agent config get context_window) == 32768 ]]
}
