#!/usr/bin/env bats
# agent-stream under a supervisor.

load ../support/common
load helpers

ask() { send "{\"type\":\"request\",\"id\":7${1:+,$1}}" && await 'done'; }
confirm() { send "$(grep '^{"type":"assistant"' <<<"$output")"; }

@test "it keeps only confirmed replies, uses one connection, and sends what a restart would" {
    model anthropic "$(says dropped)" '{"thinking":"hm","calls":[{"name":"read","id":"c"}]}' '{"text":"ok","times":-1}'
    config 'context_window: 90000'
    stage
    holds '.[0] | .model == "scripted" and .context_window == 90000'
    send "$TOOL" '{"type":"system","name":"a","text":"old"}' '{"type":"system","name":"a","text":"new"}' "$(user go)"
    ask '"deltas":false'
    holds 'map(.type) == ["assistant", "done"] and .[1].id == 7'
    ask
    local records=$output
    confirm
    send "$(result c found)"
    ask
    records "$TOOL" '{"type":"system","text":"new"}' "$(user go)" "$records" "$(result c found)" | agent-stream >/dev/null
    send '{"type":"reset","keep":"prompt"}' "$(user anew)"
    ask
    holds 'map(.connection) == [1, 1, 1, 2, 1] and .[0].body == .[1].body and (.[2].body | tojson) == (.[3].body | tojson)
        and (.[4] | .system == "new" and .turns == [{role: "user", text: "anew"}])' "$REQUESTS"
}

@test "cancel ends a request in mid-stream, in back-off or before it starts, and no later one" {
    model chat '{"text":"half and half","hang":2}' '{"status":503,"headers":{"Retry-After":"60"}}' "$(says fine)"
    config 'context_window: 90000'
    stage
    send "$(user go)" '{"type":"request","id":1}'
    await text_delta
    send '{"type":"cancel"}'
    await 'done'
    holds '.[0].kind == "cancelled" and .[1].stop == "cancelled" and .[1].content[0].text == "half an"'
    send '{"type":"request","id":2}'
    await retry
    send '{"type":"request","id":3}'$'\n''{"type":"cancel"}'
    for id in 2 3; do
        await 'done'
        holds "map(.kind // .id) == [\"cancelled\", $id]"
    done
    ask
    holds '.[-2].stop == "end"'
}

@test "an aside leaves the history alone, makes no calls, and can be a transcript that fits" {
    model responses '{"text":"ok","calls":[{"name":"read"}],"times":-1}'
    config 'context_window: 90000'
    stage
    send "$TOOL" "$(user task)" "$(reply tool_use "$(call c)")" "$(result c "$(seq -s ' ' 9000)")" "$(user later)"
    ask '"aside":true,"first":1,"system":"Plan.","text":"How?"'
    holds 'all(.type != "tool_call") and .[-2].stop == "end"'
    ask '"aside":true,"first":3,"transcript":300,"text":"Sum up."'
    ask
    holds '.[0] | .system == "Plan." and .body.tool_choice == "none" and (.turns | map(.text)) == ["task", "How?"]' "$REQUESTS"
    holds '.[1] | .tools == [] and (.turns | length == 1) and (.turns[0].text | length < 1000
        and test("task.*calls read.*1 2 3.*8999 9000.*Sum up.$"; "p") and (contains("later") | not))' "$REQUESTS"
    holds '.[2].turns | map(.role) == ["user", "call", "result", "user"]' "$REQUESTS"
}

@test "another configure changes the vendor and keeps the history" {
    model anthropic '{"thinking":"secret","text":"a","calls":[{"name":"read","id":"toolu_01"}]}' '{"text":"ok","times":-1}'
    config 'context_window: 90000'
    stage
    send "$TOOL" "$(user go)"
    ask
    confirm
    send "$(result toolu_01 found)" "$(user and)" \
        '{"type":"configure","flags":{"provider":"mistral","api":"chat","model":"other"}}'
    ask
    send '{"type":"configure"}'
    ask '"thinking":"low"'
    holds '.[1] | .api == "chat" and (.turns | map(.role)) == ["user", "assistant", "call", "result", "assistant", "user"]
        and (.turns[2].id | test("^[a-zA-Z0-9]{9}$"))' "$REQUESTS"
    holds '.[2] | .turns[1].text == "secret" and .turns[3].id == "toolu_01" and .body.thinking.budget_tokens == 2048' "$REQUESTS"
}

@test "an unknown window and price are learnt from the server's list, or from an overflow" {
    model chat '{"text":"ok","usage":{"input":1000,"output":100}}' \
        "$(refusal 400 '{"error":{"type":"exceed_context_size_error","message":"no","n_ctx":4096}}')"
    echo '{"data":[{"id":"a"},{"id":"scripted","context_length":8000,"pricing":{"prompt":"0.000002","completion":"0.00001"}}]}' >"$SCRATCH/model/models"
    stage
    holds '.[0] | .learns and (has("context_window") | not)'
    send '{"type":"learn"}'
    await learnt
    holds '.[0].context_window == 8000'
    send "$(user go)"
    ask
    holds '.[-1].context_window == 8000 and .[-2].cost_usd == 0.003'
    ask
    holds '.[0].kind == "overflow" and .[1].context_window == 4096'
    send '{"type":"list_models"}'
    await models
    holds '.[0].models | map([.id, .context_window]) == [["a", null], ["scripted", 8000]]'
    rm "$SCRATCH/model/models"
    send '{"type":"list_models"}'
    await models
    holds '.[0] | .models == [] and (.error | contains("404"))'
}

@test "a long call tells its path and size while it is written" {
    local input
    input=$(jq -nc '{path: "a.c", content: ("line of text\n" * 100)}')
    model chat "{\"calls\":[{\"name\":\"write\",\"input\":$input}],\"hold\":3,\"until\":\"$WORK/go\"}"
    stage
    send "$(user hi)" '{"type":"request","id":1}'
    await call_delta
    holds '.[-1] | .name == "write" and .path == "a.c" and .lines > 45 and .lines <= 50 and .bytes > 700'
    touch go
    await 'done'
}

@test "warm opens the connection that the request then uses" {
    model chat "$(says fine)"
    proxy
    export SSL_CERT_FILE=$WORK/ca.pem AGENT_BASE_URL=https://api.openai.com/v1
    config 'context_window: 9000'
    stage
    send '{"type":"warm"}'
    eventually test -s tunnels
    send "$(user hi)" '{"type":"request","id":1}'
    await 'done'
    holds 'map(.connection) == [1]' "$REQUESTS"
}
