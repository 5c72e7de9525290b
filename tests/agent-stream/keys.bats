#!/usr/bin/env bats
# Which processes know the provider's key.

load ../support/common
load helpers

aws_keys() { export AWS_ACCESS_KEY_ID=DECOY AWS_SECRET_ACCESS_KEY=decoy-secret AWS_SESSION_TOKEN=decoy-session; }

# The pids of a process and of all below it.
family() {
    local child
    echo "$1"
    for child in $(pgrep -P "$1"); do family "$child"; done
}

@test "no process of a run shows a key in its environment, and a subagent still has the key" {
    config 'permission_mode: ask' 'permissions: {allow: [spawn_agent]}'
    model chat "$(calls spawn_agent '{"task":"look"}')" '{"text":"seen","hold":1,"until":"'"$SCRATCH"'/go"}' \
        "$(says 'all done')"
    export OPENAI_API_KEY=decoy-key
    aws_keys
    background agent -p hi </dev/null >answer
    eventually holds 'length == 2' "$REQUESTS" >/dev/null
    for pid in $(family "$PID"); do
        cat "/proc/$pid/comm" >>names
        tr '\0' '\n' <"/proc/$pid/environ" >>variables
    done
    touch "$SCRATCH/go"
    wait "$PID"
    [[ $(grep ^agent names | sort -u | xargs) == 'agent agent-hook agent-loop agent-session agent-stream agent-tool' ]]
    grep -q AGENT_MODEL variables
    run -1 grep -i -e test-key -e decoy variables
    holds 'length == 3 and all(.headers.authorization == "Bearer test-key")' "$REQUESTS"
}

@test "a replaced stage gets no vendor's key, by variable or by record" {
    model chat "$(says hello)"
    config "stages: {tool: [sh, -c, 'env >$SCRATCH/seen; tee -a $SCRATCH/seen | agent-tool']}"
    for variable in $(agent-stream --list-vendors --jq '.key_variable | select(. != null and . != "")') \
        AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN; do
        export "$variable=decoy-key"
    done
    run -0 agent -p hi --output ndjson </dev/null
    [[ $output != *test-key* ]]
    grep -q '"configure"' "$SCRATCH/seen"
    run -1 grep -r -e test-key -e decoy-key "$SCRATCH/seen" "$STATE"
}

@test "env.pass gives a tool a vendor's variable" {
    config 'env: {pass: [OPENAI_API_KEY]}'
    # shellcheck disable=SC2016
    model chat "$(calls bash '{"command":"echo ${#OPENAI_API_KEY} ${#GROQ_API_KEY}"}')" "$(says fine)"
    OPENAI_API_KEY=decoy-key GROQ_API_KEY=decoy-key run -0 agent -p hi </dev/null
    holds '.[1].turns[-1].text | startswith("9 0")' "$REQUESTS"
}

@test "hooks, MCP servers and tools get AWS's signing variables only where the settings name them" {
    aws_keys
    config "hooks: {tool_execution_start: [{command: 'env >$SCRATCH/hook'}]}" \
        "mcp: {a: {command: sh, args: [-c, 'env >$SCRATCH/server; exec agent-mcp serve'], env: {GIVEN: '\${AWS_SESSION_TOKEN}'}}}"
    local both
    both=$(calls bash '{"command":"env >tool"}' mcp_search '{"query":"read"}')
    model chat "$both" "$(says fine)" "$both" "$(says fine)"
    run -0 agent -np hi
    [[ $(grep -ih decoy tool "$SCRATCH"/{hook,server}) == GIVEN=decoy-session ]]
    grep -q 'without these variables.*AWS_SECRET_ACCESS_KEY' "$REQUESTS"
    config 'env: {pass: [AWS_SECRET_ACCESS_KEY]}'
    run -0 agent -np hi
    [[ $(grep -ih '^AWS_.*decoy' tool "$SCRATCH"/{hook,server} | xargs) == "$(echo AWS_SECRET_ACCESS_KEY=decoy-secret{,,})" ]]
}

@test "a key from a command is told once, and only to a supervisor that asks" {
    model chat '{"text":"hi","times":-1}'
    unset AGENT_API_KEY
    config 'api_key_command: echo made-up-key'
    run -0 agent-stream < <(records '{"type":"configure"}' "$(user hi)" '{"type":"request"}')
    [[ $output != *made-up-key* ]]
    run -0 agent-stream < <(records '{"type":"configure","tell_secrets":true}' "$(user hi)" '{"type":"request"}'{,})
    holds 'map(.secrets // empty) == [{api_key_command: "made-up-key"}]'
}

@test "the stored keys of providers that are not in use are masked too" {
    model chat "$(calls bash '{"command":"cat notes"}')" "$(says fine)"
    mkdir "$CONFIG/keys"
    mkfifo "$CONFIG/keys/pipe"
    echo decoy-key-1 | tee "$CONFIG/keys/openai" >notes
    echo decoy-key-2 | tee "$SCRATCH/work.key" >>notes
    config "providers: {work: {base_url: $AGENT_BASE_URL, api_key_file: $SCRATCH/work.key}}"
    agent -np hi
    holds '.[1].turns[-1].text | contains("[secret:") and (contains("decoy") | not)' "$REQUESTS"
}
