#!/usr/bin/env bats
# The scripted model is what makes the other tests strict, so it is tested too.
load ../support/common

post() {
    curl -s -H 'Content-Type: application/json' -H 'anthropic-version: 2023-06-01' "$AGENT_BASE_URL/$1" \
        -d "$(jq -nc "{model: \"m\", stream: true} + $2")"
}

@test "the scripted model answers a sound request on each protocol" {
    model chat '{"text":"hello","pieces":1,"times":3}'
    hi='[{role: "user", content: "hi"}]'
    [[ $(post messages "{max_tokens: 9, messages: $hi}") == *'"text":"hello"'*message_stop* ]]
    [[ $(post chat/completions "{messages: $hi}") == *'"content":"hello"'*'[DONE]'* ]]
    [[ $(post responses "{input: $hi}") == *'"delta":"hello"'*response.completed* ]]
    holds 'map(.turns) | unique == [[{role: "user", text: "hi"}]]' "$REQUESTS"
}

@test "the scripted model refuses what a vendor would" {
    model chat '{"text":"hello","times":-1}'
    call='{type: "function_call", call_id: "a", name: "ls", arguments: "{}"}'
    [[ $(post responses "{input: [$call]}") == *"no result for"* ]]
    [[ $(post chat/completions '{messages: [{role: "tool", tool_call_id: "a", content: "x"}]}') == *"has no call"* ]]
    [[ $(post messages '{max_tokens: 9, messages: [{role: "user", content: " "}]}') == *"is blank"* ]]
    [[ $(post messages '{max_tokens: 9, store: false}') == *"unknown fields"* ]]
    [[ $(wc -l <"$SCRATCH/model/violations") == 4 ]]
    rm "$SCRATCH/model/violations"
}
