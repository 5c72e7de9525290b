#!/usr/bin/env bats
# agent-stream in a pipeline: its ways of printing, --decode and --replay.

load ../support/common
load helpers

chunk() { printf 'data: {"choices":[{"delta":%s}]}\n\n' "$@"; }
decode() { { cat && printf 'data: [DONE]\n\n'; } | agent-stream --decode --api chat; }

@test "--text gives a pipe the final answer once, and nobody control sequences" {
    model chat '{"text":"void","cut":2}' '{"text":"red \u001b[31mtext","thinking":"hidden","times":2}'
    run -0 --separate-stderr agent-stream -n --text hi
    [[ $output == 'red text' && ${stderr-} == *"trying again"* ]]
    run -0 script -qec 'agent-stream -n --text hi' /dev/null </dev/null
    [[ $output == $'red text\r' ]]
    model chat '{"text":"half","stop":"length"}'
    run -1 --separate-stderr agent-stream -n --text hi
    [[ $output == half && ${stderr-} == *"cut off"* ]]
}

@test "--raw prints the provider's events, and --jq filters either kind of line" {
    model anthropic '{"text":"abcd","times":-1}'
    run -0 agent-stream -n --raw hi
    holds '.[0].type == "message_start" and .[-1].type == "message_stop" and map(.delta.text // empty) == ["ab", "cd"]'
    run -0 agent-stream -n --jq '.text // .usage.output' hi
    [[ $output == $'ab\ncd\n5' ]]
    run -0 agent-stream -n --raw --jq '.delta.stop_reason // empty' hi
    [[ $output == end_turn ]]
    run -2 agent-stream -n --jq '.[' hi
    run -2 agent-stream -n --text --raw hi
}

@test "the examples in the manual run" {
    model chat '{"text":"seven","times":-1}'
    git() { echo '+a line'; }
    run -0 eval "$(grep -E '^(git diff \| )?agent-stream [^ ]{2}' "$ROOT/man/agent-stream.1.scd")" </dev/null
    [[ $output == $'sevenseven\n5' ]]
}

@test "bad input and missing settings are errors that name the fix" {
    run -2 agent-stream -n hi
    [[ $output == *"no model is set; run 'agent init'"* ]]
    run -2 agent-stream -n -m mystery hi
    [[ $output == *"--provider or --base-url"* ]]
    run -2 agent-stream -n -m m --base-url localhost:8080 hi
    [[ $output == *"not an HTTP address"* ]]
    run -2 agent-stream -n -m m --provider antropic hi
    [[ $output == *"the nearest is 'anthropic'"* ]]
    run -2 agent-stream </dev/null
    run -2 agent-stream --decode </dev/null
    run -1 agent-stream <<<'just words'
    [[ $output == *"line 1 of the input"*"one JSON object on one line"* ]]
    run -1 agent-stream <<<'{"type":"user","content":"hi"}'
    [[ $output == *'needs "text"'* ]]
    run -1 agent-stream <<<'{"type":"tool","name":"a.b"}'
}

@test "a reader that leaves ends it quietly" {
    model chat "{\"text\":\"abcd\",\"hold\":2,\"until\":\"$WORK/left\"}"
    agent-stream -n hi 2>errors | { read -r && exec <&- && touch left; }
    [[ ! -s errors ]]
}

@test "a character or a <think> tag that is split across deltas is put together" {
    run -0 decode < <(chunk '{"content":"\u003cthi"}' '{"content":"nk>a<b \ud83d"}' '{"content":"\ude00</th"}' \
        $'{"content":"ink>\xe6\xbc"}' $'{"content":"\xa2 <think>\\ud83d"}')
    holds '.[-1].content | map([.type, .text]) == [["thinking", "a<b 😀"], ["text", "漢 <think>\ufffd"]]'
    holds '(.[:-1] | map(.text) | add) == (.[-1].content | map(.text) | add)'
}

@test "calls are told apart in every Chat dialect" {
    run -0 decode < <(chunk '{"tool_calls":[{"index":0,"id":"a","function":{"name":"ls","arguments":{"n":1}}}]}' \
        '{"tool_calls":[{"index":0,"id":"b","function":{"name":"ls","arguments":"{\"n\":"}}]}' \
        '{"tool_calls":[{"index":0,"id":"","function":{"name":null,"arguments":"2}"}}]}' \
        '{"tool_calls":[{"function":{"name":"read","arguments":"{\"n\""}}]}' '{"tool_calls":[{"function":{"arguments":":3}"}}]}')
    holds '.[0].stop == "tool_use" and (.[1:] | map([.name, .input.n])) == [["ls", 1], ["ls", 2], ["read", 3]] and .[3].id != ""'
}

@test "a body that is cut, of another protocol, or no stream at all fails and says so" {
    run -1 agent-stream --decode --api chat < <(chunk '{"content":"half"}')
    [[ $output == *'"stop":"error"'* && $output == *"ended before the reply did"* ]]
    run -1 decode < <(chunk '{"role":"assistant"}')
    run -1 agent-stream --decode --api anthropic < <(chunk '{"content":"a"}' '{"content":"b"}')
    [[ $output == *"check --api"* ]]
    run -1 agent-stream --decode --api chat <<<'{"base_resp":{"status_code":1008,"status_msg":"no money"}}'
    [[ $output == *'"kind":"quota"'*"no money"* ]]
}

@test "--replay answers from a session, from where the conversation has got to" {
    records "$(user a)" "$(reply tool_use "$(text one)" "$(call c1)")" "$(result c1 x)" \
        "$(reply error "$(text failed)")" "$(reply end "$(text two)")" >session
    printf '{"type":"user","te' >>session
    user other >said
    agent-stream --replay session <said >step
    holds 'map(.type) == ["text_delta", "assistant", "tool_call"] and .[1].cost_usd == 0' step
    result c1 y | cat step - >>said
    run -0 agent-stream --replay session --text <said
    [[ $output == two ]]
    run -1 agent-stream --replay session < <(records "$(<said)" "$(reply end "$(text two)")" "$(user more)")
    [[ $output == *"no more replies"* ]]
    run -2 agent-stream -n --replay missing hi
}
