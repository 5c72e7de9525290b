#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load calls

@test "the tools and the prompt are small, and --tools narrows them" {
    run -0 agent-tool list
    holds 'map(.name)[:7] == ["read", "write", "edit", "bash", "grep", "find", "ls"]'
    holds 'all(.type == "tool" and .parameters.type == "object")'
    (($({ agent-tool list --tools read,write,edit,bash,grep,find,ls && agent-tool prompt; } | wc -c) < 4300))
    run -0 agent-tool list --tools Read,todo
    holds 'map(.name) == ["read"]'
    run -3 agent-tool --tools read bash command='touch ran'
    [[ ! -e ran ]]
}

@test "the filter answers calls in order, in any agent's spelling, and passes on the rest" {
    output=$({ echo '{"type":"assistant","n":12345678901234567890}'
        call Write '{file_path: "f", content: "a"}'
        echo '{"type":"other"}'
        call functions.edit '{filePath: "f", old_string: "a", newText: "b"}'
        call Bash '{cmd: "cat f", description: "Show it", timeout: "5"}'; } | agent-tool)
    holds 'map(.name // .type) == ["assistant", "write", "other", "edit", "bash"] and .[4].content == "b"'
    [[ $output == *12345678901234567890* ]]
    run -1 agent-tool <<<'not json'
    [[ $output == *"line 1"* ]]
}

@test "a call that does not fit gets an error that says what would" {
    output=$({ call frob '{}' && call read '{}' && call read '{path: 1}' && call read '"x"' &&
        call read '{path: "a\u0000b"}' && call read '{path: "a", limit: -1}' &&
        call bash '{command: "true", user: "root"}'; } | agent-tool)
    holds '[map(select(.is_error).content), ["built-in ones are: read", "missing parameter .path",
        "must be a string", "JSON object", "no NUL", "whole number", "unknown parameter .user"]]
        | transpose | all(.[1] as $wanted | .[0] | test($wanted))'
    run -2 agent-tool read file
    run -2 agent-tool frob
}

@test "many calls give the outcome of running them in order, whatever names a file has" {
    echo 0 >count; ln -s count link; echo 0 >first; ln first second
    output=$(jq -nc 'range(100) as $i | (["count", "link"], ["first", "second"]) as $names
        | {name: "edit", input: {path: $names[$i % 2], old_text: "\($i)", new_text: "\($i + 1)"}},
          {name: "read", input: {path: $names[1 - $i % 2]}} | {type: "tool_call", id: "x"} + .' | agent-tool)
    holds 'map(select(.name == "read").content | rtrimstr("\n") | tonumber) == [range(1; 101) | ., .]'
}

meeting() {
    call bash "{command: \"echo met >door\", timeout: $1} + $2"
    call bash "{command: \"cat door\", timeout: $1} + $2"
}

@test "commands overlap only if they are marked parallel, or the config says so" {
    mkfifo door
    output=$(meeting 30 '{parallel: true}' | agent-tool)
    holds '.[1].content == "met\n"'
    config 'tool_exec_overrides: {bash: parallel}'
    output=$(meeting 30 null | agent-tool)
    holds '.[1].content == "met\n"'

    for settings in '{}' '{tool_exec_mode: "sequential"}' '{tool_exec_overrides: {bash: "sequential"}}'; do
        marked=$([[ $settings == '{}' ]] && echo null || echo '{parallel: true}')
        output=$({ jq -nc "{type: \"configure\", version: 1, workspace: \"$WORK\", deltas: false, settings: $settings}"
            for _ in 1 2; do call bash "{command: \"echo\"} + $marked"; done; } | agent-tool)
        holds 'map(.type | select(startswith("tool_"))) == ["tool_start", "tool_result", "tool_start", "tool_result"]'
    done
    echo 'tool_exec_overrides: {bsah: parallel}' >"$CONFIG/config.yaml"
    run -2 agent-tool list
    [[ $output == *"'bsah' is no built-in tool"* ]]
}

@test "a second configure replaces the policy, and background jobs go on" {
    stage
    call bash '{command: "sleep 300 & echo $! >pid"}' | tell
    echo "{\"type\":\"configure\",\"version\":1,\"workspace\":\"$WORK\",\"settings\":{\"sandbox\":\"read-only\"}}" | tell
    call write '{path: "f", content: ""}' | tell
    await '.type == "tool_result" and .id == "write"'
    sent '.[-1].details.blocked'
    run ! gone "$(<pid)"
}

@test "the manual's examples work" {
    run -0 bash -e <(sed -n '/^# EXAMPLES/,$ { /^agent-tool /p }' "$ROOT/man/agent-tool.1.scd")
    [[ $output == *$'\ngoodbye\n'*"Working directory: $WORK" ]]
}
