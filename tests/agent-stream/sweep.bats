#!/usr/bin/env bats
# The tables of faults in ./sweep: the right retry or compaction, a message that says what
# happened, a whole session, and no process left.

load ../support/common
load helpers

sweep() {
    local replies
    config 'context_window: 100000'
    mapfile -t replies < <(python3 -IS "$BATS_TEST_DIRNAME/sweep" script "$1")
    model chat "${replies[@]}"
    python3 -IS "$BATS_TEST_DIRNAME/sweep" run "$1"
}

@test "a refusal is tried again only if it may pass" { sweep statuses; }

@test "each vendor's word for a full window leads to a compaction" { sweep overflows; }

@test "a stream that breaks is never taken for a reply" { sweep streams; }

@test "an endless body is refused at a limit" { sweep floods; }

@test "silence times out wherever it falls" {
    config 'idle_timeout: 1'
    sweep silences
}

@test "a refused connection is tried again, and then names the setting" {
    model chat
    kill -KILL "${STARTED[0]}"; eventually gone "${STARTED[0]}"
    run -1 agent -p -n --retries 1 hi
    [[ $output == *retrying*"check base_url"* ]]
    run -0 agent-session context "$(agent-session list | awk '{ print $1 }')"
    holds 'any(.type == "user" and .text == "hi")'
}

@test "keep-alives, and a refusal's body, are not waited on for ever" {
    model chat '{"cut":1,"endless":": ping\n\n","pace":0.001}' '{"status":401,"body":"who?","hang":1}' \
        '{"text":"whole","hang":-2}'
    config 'idle_timeout: 0.1'
    run -1 agent-stream -n --retries 0 hi
    [[ $output == *'"kind":"timeout"'*idle_timeout* ]]
    echo 'idle_timeout: 1' >"$CONFIG/config.yaml"
    run -1 agent-stream -n hi
    [[ $output == *'"kind":"auth"'*"HTTP 401: who?"* ]]
    [[ $(agent-stream -n --text hi) == whole ]]
}
