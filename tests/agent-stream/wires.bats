#!/usr/bin/env bats
# What goes to each of the three protocols, and what comes back.

load ../support/common

APIS=(anthropic chat responses)
TOOL='{"type":"tool","name":"read","description":"Read","parameters":{"type":"object","properties":{}}}'

@test "a prompt gives deltas and then the whole reply, on every wire" {
    for api in "${APIS[@]}"; do
        model "$api" '{"text":"héllo\u2028there","thinking":"hm so","usage":{"cache_read":7,"cache_write":3}}'
        run -0 agent-stream 'what is' this <<<'piped text'
        [[ $output == *'\u2028'* ]]
        holds 'map(.type) == ["thinking_delta", "thinking_delta", "text_delta", "text_delta", "assistant"]'
        holds '.[-1] | .stop == "end" and .model == "scripted" and (has("cost_usd") | not)
            and .usage == {input: 10, output: 5, cache_read: 7, cache_write: 3}
            and (.content | map(.text)) == ["hm so", "héllo\u2028there"]'
        holds '.[0] | (.turns[0].text | startswith("what is this\n\npiped text"))
            and (.headers | has("expect") | not)
            and (.headers | .["x-api-key"] // .authorization | endswith("test-key"))' "$REQUESTS"
    done
}

@test "its own output is valid input: signed thinking, parallel calls and images go back" {
    local image='[{"media_type":"image/png","data":"aGk="}]'
    for api in "${APIS[@]}"; do
        model "$api" '{"thinking":"plan","text":"looking","calls":[{"name":"read","id":"a","input":"{\"n\": 9007199254740993}"},{"name":"read","id":"b"}]}' "$(says fine)"
        printf '%s\n' '{"type":"system","text":"one"}' '{"type":"system","text":"two"}' "$TOOL" \
            "{\"type\":\"user\",\"text\":\"go\",\"images\":$image}" >said
        agent-stream <said >step
        grep -qF '{"type":"tool_call","id":"a","name":"read","input":{"n": 9007199254740993}}' step
        holds '.[-3].stop == "tool_use" and (.[-2:] | map(.id)) == ["a", "b"]' step
        printf '%s\n' "{\"type\":\"tool_result\",\"id\":\"b\",\"content\":\"B\",\"images\":$image}" \
            '{"type":"tool_result","id":"a","content":"A","is_error":true}' | cat step - >>said
        run -0 agent-stream --text <said
        [[ $output == fine ]]
        holds '.[1] | .system == "one\n\ntwo" and .tools == ["read"]
            and (.turns[:8] | map(.role)) == ["user", "image", "thinking", "assistant", "call", "call", "result", "result"]
            and (.turns[6] | .is_error or .text == "Error: A")
            and (.turns[7].images == 1 or .turns[-1].role == "image")' "$REQUESTS"
    done
}
