#!/usr/bin/env bats

load ../support/common
load drive

SUMMARY='{"match":"Summarize this conversation","text":"THE SUMMARY"}'
OVERFLOW='"status":400,"body":{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 9000 tokens > 8000 maximum"}}'

prepare() {
    config 'context_window: 8000' 'retry_delay: 0'
    seq -f 'line %g of a long file' 500 >long.txt
}

# reads INPUT_TOKENS: a reply that reads the long file.
reads() { echo "{\"calls\":[{\"name\":\"read\",\"input\":{\"path\":\"long.txt\"}}],\"usage\":{\"input\":$1,\"output\":1}${2:+,$2}}"; }

@test "a context that is nearly full is summarized once, and totals, todos and history last" {
    model anthropic "$SUMMARY" "$(calls todo '{"op":"set","tasks":["the task"]}')" "$(reads 100)" \
        "$(reads 5000)" '{"text":"fine","times":3}'
    run -0 ask 'the goal'
    holds 'any(.phase? == "compacting") and (map(select(.type == "compaction")) | length == 1
           and (.[0] | .reason == "threshold" and .before == 7 and .after == .kept + 1))'
    holds '(.[3] | .tools != [] and .body.tool_choice == null) and .[3].turns[:.[2].turns | length] == .[2].turns
       and any(.[4].turns[]; .text == "the goal")
       and (.[4].turns[0].text | test("THE SUMMARY") and test("pending. the task"))' "$REQUESTS"
    run -0 ask again -c
    holds 'all(.type != "compaction") and any(.type == "todos" and .tasks[0].text == "the task")
       and map(select(.type == "status"))[-1].usage.input == 5150'
    holds '.[5].turns[:.[4].turns | length] == .[4].turns' "$REQUESTS"
    stored '.[1].text == "the goal" and (map(select(.type == "tool_result")) | length) == 3'
}

@test "with no known window it compacts after 200,000 tokens, and keeps what the model has not seen" {
    : >"$CONFIG/config.yaml"
    seq -f '%045g' 1000 >long.txt
    model anthropic "$SUMMARY" '{"calls":[{"name":"bash","input":{"command":"echo >>n; wc -l n; cat long.txt"}}],"usage":{"input":0},"times":19}' "$(says fine)"
    run -0 ask go
    holds 'map(select(.type == "compaction") | [.before > 30, .kept]) == [[true, 2]] and last.result == "fine"
       and any(.type == "notice" and (.message | test("set context_window")))'
}

@test "an overflow is compacted and retried, with a smaller summary request if that overflows too" {
    model anthropic "{\"match\":\"Summarize this conversation\",$OVERFLOW}" "$SUMMARY" "$(reads 10)" "$(reads 10)" \
        '{"status":429,"body":{"error":{"message":"too many tokens per minute"}}}' "{$OVERFLOW}" "$(says fine)"
    run -0 ask go
    holds 'map(select(.type == "retry").kind) == ["rate_limit", "overflow"] and all(.type != "error")
       and map(select(.type == "compaction").reason) == ["overflow"] and last.result == "fine"'
    holds '(.[5].turns[0].text | length) <= (.[4].turns[0].text | length)' "$REQUESTS"
}

@test "a context that stays full ends the run after a few tries, and auto_compact turns it all off" {
    model anthropic "${SUMMARY%\}},\"times\":-1}" "{\"match\":\"too much\",$OVERFLOW}" "$(reads 7500 '"times":-1')"
    run -1 ask go
    holds '(map(select(.type == "compaction")) | length) == 3 and last.error.kind == "overflow"'
    config 'auto_compact: false'
    run -1 ask 'too much' -c
    holds 'all(.type != "compaction") and last.error.kind == "overflow"'
}

@test "a summary that fails leaves the history whole, and a message typed meanwhile is delivered" {
    model chat '{"match":"Summarize this conversation","status":401,"body":"no"}' \
        "{\"match\":\"dwell on this: paths\",\"text\":\"THE SUMMARY\",\"hold\":1,\"until\":\"$SCRATCH/go\"}" \
        "$(reads 10)" '{"text":"fine","times":-1}'
    start_loop
    send '{"type":"compact"}'
    await notice 'nothing to compact'
    tell first
    await result
    send '{"type":"compact"}'
    tell second
    await error 'history stays whole'; await result
    send '{"type":"compact","text":"paths"}'
    await status compacting
    tell third
    await status '"queued":["third"]'
    touch "$SCRATCH/go"
    end_loop
    holds '.[3].turns[0].text == "first" and (.[5].turns | (first.text | test("THE SUMMARY")) and last.text == "third")' "$REQUESTS"
}

@test "a fork's summary counts in the fork's totals, after a restart too" {
    model chat "$(says one)" '{"text":"RECAP","usage":{"input":1000}}' '{"text":"more","times":2}'
    start_loop
    tell first
    await result
    local from
    from=$(jq -r .session_id <<<"$EVENT")
    send '{"type":"summarize","from":"first"}' "{\"type\":\"open\",\"mode\":\"fork\",\"from\":\"$from\",\"before\":1}" "$(user RECAP)"
    await result
    end_loop
    run -0 ask again -c
    holds 'map(select(.type == "status"))[-1].usage.input == 1020'
}
