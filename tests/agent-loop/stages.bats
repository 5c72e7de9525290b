#!/usr/bin/env bats
# Stages that die, hang or are replaced, and a disk or a whole process tree that fails.

load ../support/common
load drive

@test "a stage that dies is started again, and what it held is retried or reported" {
    model anthropic "$(held lost)" "$(calls bash "$BLOCKS")" "$(calls ls '{}')" "$(says one)" \
        "$(held lost)" "$(says two)"
    start_loop
    tell first
    await text_delta
    kill -KILL "$(stage agent-stream)"
    await retry 'stream stage was ended by signal 9'
    await tool_delta
    kill -KILL "$(stage agent-tool)"
    await tool_result 'outcome is unknown'
    await tool_result '"is_error":false'
    await result '"result":"one"'
    tell second
    await text_delta
    kill -KILL "$(stage agent-session)"
    await result 'session stage was ended'
    tell third
    end_loop
    holds '.[0].body == .[1].body and .[0].system == .[5].system and .[5].turns[0].text == "first"' "$REQUESTS"
    stored 'map(select(.type == "user").text) == ["first", "second", "third"]'
}

@test "a stage that is missing, exits or speaks no records fails the run; one that hangs is killed" {
    model chat "$(calls wait '{}')"
    local fault
    for fault in '[/no/such/program]|is missing' '["false"]|exited with status 1' '[echo, hello]|broke the protocol'; do
        echo "stages: {tool: ${fault%|*}}" >"$CONFIG/config.yaml"
        run -1 agent -n -p go
        [[ $output == *"the tool stage ${fault#*|}"* && ${#lines[@]} == 1 ]]
    done
    printf '%s\n' '{"type":"tool","name":"wait","description":"","parameters":{"type":"object"}}' \
        '{"type":"ready"}' >offers
    echo 'stages: {tool: [sh, -c, "cat offers; exec sleep 300"]}' >"$CONFIG/config.yaml"
    start_loop
    tell go
    await tool_call
    send '{"type":"cancel"}'
    await tool_result 'outcome is unknown'
    end_loop 130
}

@test "a stage that does not get ready is named, and a cancel ends the wait" {
    model chat
    config 'stages: {tool: [sleep, "300"]}'
    start_loop
    tell go
    await notice 'waiting for the tool stage (sleep)'
    send '{"type":"cancel"}'
    await result cancelled
    await error 'never said that it was ready'
    end_loop 1
}

@test "a stored reply whose blocks are damaged does not cost the session" {
    local api
    for api in anthropic chat responses; do
        model "$api" '{"text":"fine","times":2}'
        agent -n -p go
        echo '{"type":"user","text":"a"}
{"type":"assistant","content":[1,{"type":"tool_call"},{"type":"tool_call","id":7},{"type":"text","text":4}]}' >>"$(agent-session path)"
        run -0 agent -n -p -c again
        [[ $output == fine ]]
    done
}

@test "when the loop is killed all below it end, and a resume does not run the open call again" {
    model anthropic "$(calls ls '{}' bash '{"command":"echo x >>ran; setsid sleep 300 & echo $! >job; echo begun; wait"}')" \
        "$(says fine)"
    start_loop
    tell go
    await tool_delta
    eventually grep -q tool_result "$(agent-session path)"
    local pids pid
    pids=$(pgrep -P "$LOOP" && cat job)
    kill -KILL "$LOOP"
    for pid in $pids; do eventually gone "$pid"; done
    run -0 ask 'go on' -c
    holds '.[1].turns | map(select(.role == "result").text | test("outcome of this call is unknown")) == [false, true]' "$REQUESTS"
    [[ $(<ran) == x ]]
}

@test "killed whole at 200 random moments, a session always goes on with all that was shown" {
    # shellcheck disable=SC2016 # for the tool's shell, so that each turn brings news
    model anthropic '{"match":"carry on","text":"carried","times":-1}' \
        '{"text":"working","calls":[{"name":"write","input":{"path":"a","content":"x"}},{"name":"bash","input":{"command":"echo $$"}}],"times":-1}'
    config 'context_window: 1000000'
    python3 "$BATS_TEST_DIRNAME/kill_at_random.py" 200 "${SEED:-1}"
}

@test "a full disk stops the run with a clear error, runs nothing unrecorded, and leaves a valid file" {
    model chat "{\"text\":\"$(printf '%05000d' 0)\",\"calls\":[{\"name\":\"bash\",\"input\":{\"command\":\"touch ran\"}}]}" \
        "$(says fine)"
    run -1 prlimit --fsize=2000 agent -n -p go
    [[ $output == *"cannot "*".jsonl"* && ! -e ran ]]
    run -0 agent -n -p -c again
    [[ $output == fine ]]
    stored 'map(.type) == ["session", "user", "user", "assistant"]'
}
