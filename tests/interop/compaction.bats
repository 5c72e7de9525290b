#!/usr/bin/env bats
# A session outgrows the small window of llama.cpp's server, and goes on.

load ../support/common
load llama

prepare() { llama 8192 && config 'max_output_tokens: 16'; }

# talk: eight messages of about a sixth of the window each, in one session. The toy
# never stops by itself, so each run ends at the output limit.
talk() {
    local turn
    for turn in {1..8}; do
        seq -f "$turn.%g" 240 | agent -p --output ndjson --session-id "$1" --api "$1" --tools ls 2>>stderr ||
            (($? == 1)) || return
    done
}

@test "after an overflow it compacts and retries, on every wire" {
    config 'context_window: 1000000' # wrong, so that only the server's refusal tells
    local api
    for api in anthropic chat responses; do
        run -0 talk "$api"
        holds 'any(.type == "compaction" and .reason == "overflow") and all(.type != "error" or (.message | test("output limit")))
           and map(select(.type == "result").num_turns) == [range(8) | 1]'
    done
}

@test "with the window learnt from the server, it compacts at the threshold" {
    run -0 talk chat
    holds 'any(.type == "compaction" and .reason == "threshold") and all(.type != "error" or (.message | test("output limit")))'
}
