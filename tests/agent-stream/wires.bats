#!/usr/bin/env bats
# What goes to each of the three protocols, and what comes back.

load ../support/common
load helpers

@test "a prompt gives deltas and then the whole reply, on every wire" {
    for api in $APIS; do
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
    for api in $APIS; do
        model "$api" '{"thinking":"plan","text":"looking","calls":[{"name":"read","id":"a","input":"{\"n\": 9007199254740993}"},{"name":"read","id":"b"}]}' "$(says fine)"
        records '{"type":"system","text":"one"}' '{"type":"system","text":"two"}' "$TOOL" \
            "{\"type\":\"user\",\"text\":\"go\",\"images\":$image}" >said
        agent-stream <said >step
        grep -qF '{"type":"tool_call","id":"a","name":"read","input":{"n": 9007199254740993}}' step
        holds '.[-3].stop == "tool_use" and (.[-2:] | map(.id)) == ["a", "b"]' step
        records "{\"type\":\"tool_result\",\"id\":\"b\",\"content\":\"B\",\"images\":$image}" \
            '{"type":"tool_result","id":"a","content":"A","is_error":true}' | cat step - >>said
        run -0 agent-stream --text <said
        [[ $output == fine ]]
        holds '.[1] | .system == "one\n\ntwo" and .tools == ["read"]
            and (.turns[:8] | map(.role)) == ["user", "image", "thinking", "assistant", "call", "call", "result", "result"]
            and (.turns[6] | .is_error or .text == "Error: A")
            and (.turns[7].images == 1 or .turns[-1].role == "image")' "$REQUESTS"
    done
}

@test "long texts, results and images arrive whole and in their places" {
    local long
    long=$(seq -s '\n' 300)
    for api in $APIS; do
        model "$api" "$(says ok)"
        records "$TOOL" "$(user "a$long")" "$(reply tool_use "$(text "b$long")" "$(call c)")" "$(result c "c$long")" \
            "{\"type\":\"user\",\"text\":\"d$long\",\"images\":[{\"media_type\":\"image/png\",\"data\":\"$(seq -s '' 100 299)\"}]}" |
            agent-stream >/dev/null
        holds "[.[0].turns[].text // empty] == [(\"a\", \"b\", \"c\", \"d\") + \"$long\"]" "$REQUESTS"
        grep -q "$(seq -s '' 100 299)\"" "$REQUESTS"
    done
}

@test "a damaged history is mended into one that vendors accept" {
    for api in $APIS; do
        model "$api" "$(says ok)"
        records "$TOOL" "$(result nobody orphan)" "$(reply end "$(text first)")" "$(user ' \n')" \
            "$(reply tool_use "$(call 'a|b')" "$(call same)" "$(call lost)")" "$(user steer)" \
            "$(result same one)" "$(result 'a|b' '')" "$(result same twice)" \
            "$(reply error "$(text failed)")" "$(reply end "$(text ' ')")" \
            "$(reply tool_use "$(call same)")" "$(result same 'two \ud83d')" \
            "$(reply cancelled)" "$(user again)" "$(reply error "$(text failed)")" | agent-stream >/dev/null
        holds '.[0].turns | map(select(.role != "call").text | ltrimstr("Error: ")) == [
            "Continue.", "first", "Continue.", "(no output)", "one",
            "The call was interrupted, and its outcome is unknown.", "steer", "two \ufffd",
            "[interrupted by the user]", "again"]' "$REQUESTS"
    done
}

@test "a call whose arguments do not parse is not run, and the model is told why" {
    for api in $APIS; do
        model "$api" '{"calls":[{"name":"read","id":"bad","input":"{\"path\": oops}"},{"name":"read","id":"good"}]}' \
            '{"text":"so","stop":"length","calls":[{"name":"read","input":"{\"path\": \"a"}]}' "$(says ok)"
        records "$TOOL" "$(user go)" >said
        agent-stream <said >step
        holds '.[-2:] | map([.type, .id, .is_error]) == [["tool_result", "bad", true], ["tool_call", "good", null]]' step
        cat step >>said
        agent-stream <said >step
        holds '.[-1] | .stop == "length" and .cut_call == "read" and (.content | map(.type)) == ["text"]' step
        user 'go on' | cat said step - | agent-stream >/dev/null
        holds '.[2].turns | any(.id == "bad" and (.text // "" | contains("not JSON") and contains("oops")))
            and any(.role == "user" and (.text | contains("cut off")))' "$REQUESTS"
    done
}

@test "a call gets a new id if the history has its own, and one that is repeated whole is dropped" {
    model chat '{"calls":[{"name":"read","id":"old"},{"name":"read","id":"new"},{"name":"read","id":"new"},{"name":"ls","id":"new"}]}'
    run -0 agent-stream < <(records "$TOOL" "$(user go)" "$(reply tool_use "$(call old)")" "$(result old x)")
    holds 'map(select(.type == "tool_call").id) | length == 3 and (unique | length) == 3 and .[0] != "old" and .[1] == "new"'
}

@test "a session's compactions and rewinds are applied, and a finished one asks nothing" {
    model chat "$(says ok)"
    records '{"type":"session","version":1}' "$(user one)" "$(reply end "$(text 1)")" \
        '{"type":"compaction","summary":"OLD","kept":9}' "$(user two)" "$(reply end "$(text 2)")" \
        '{"type":"compaction","summary":"NEW","kept":1}' "$(user undone)" "$(reply end "$(text 3)")" >said
    run -0 agent-stream <said
    [[ -z $output && ! -s $REQUESTS ]]
    echo "{\"type\":\"rewind\",\"drop\":2,\"records\":[$(user three)]}" >>said
    sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' said | agent-stream >/dev/null
    holds '.[0].turns | map(.text) | (.[0] | endswith("\nNEW")) and .[1:] == ["2", "three"]' "$REQUESTS"
}

@test "redacted thinking goes back unchanged, and only to the model that wrote it" {
    model anthropic '{"text":"ok","times":2}'
    records 'data: {"type":"message_start","message":{"model":"scripted"}}' '' \
        'data: {"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"b3BhcXVl"}}' '' \
        'data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"hi"}}' '' \
        'data: {"type":"message_stop"}' '' | agent-stream --decode >step
    records "$(user a)" "$(<step)" "$(user b)" >said
    agent-stream <said >/dev/null
    agent-stream -m other <said >/dev/null
    holds 'map(.body.messages[1].content) == [[{type: "redacted_thinking", data: "b3BhcXVl"}, {type: "text", text: "hi"}],
        [{type: "text", text: "hi"}]]' "$REQUESTS"
}

@test "Messages marks the prompt and the end for the cache, and the turn before a long one too" {
    model anthropic '{"text":"ok","times":2}'
    records '{"type":"system","text":"be brief"}' "$TOOL" "$(user go)" >said
    local many=()
    for n in {1..12}; do many+=("$(call "c$n")"); done
    records "$(<said)" "$(reply tool_use "${many[0]}")" "$(result c1 x)" | agent-stream >/dev/null
    records "$(<said)" "$(reply tool_use "${many[@]}")" "$(result c1 x)" | agent-stream >/dev/null
    holds 'map([.body | paths | select(.[-1] == "cache_control")[:-1] | map(tostring) | join(" ")]) == [
        ["system 0", "messages 2 content 0"], ["system 0", "messages 0 content 0", "messages 2 content 11"]]' "$REQUESTS"
}

@test "long_cache asks each vendor in its own words, and is priced" {
    config 'long_cache: true' 'models: {scripted: {price: {input: 3, output: 0, cache_write: 3.75}}}'
    model anthropic '{"text":"ok","usage":{"input":0,"output":0,"cache_read":0,"cache_write":1000}}'
    run -0 agent-stream < <(records '{"type":"system","text":"be brief"}' "$(user go)")
    holds '.[-1].cost_usd == 0.006'
    holds '[.. | .cache_control? // empty | .ttl] == ["1h", "1h"]' "$REQUESTS"
    for api in chat responses; do
        model $api '{"text":"ok","times":2}'
        agent-stream -n --provider openai go >/dev/null
        agent-stream -n go >/dev/null
        holds 'map(.body.prompt_cache_retention) == ["24h", null]' "$REQUESTS"
    done
}
