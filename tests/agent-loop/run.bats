#!/usr/bin/env bats
# A run, from the message to the result.

load ../support/common
load drive

@test "a run stores each message before it is shown or acted on, and ends with its result" {
    echo 'first line' >notes.txt
    model anthropic "$(calls Read '{"file_path":"notes.txt"}' nonsense '{}' ls '"{half"')" "$(says fine)"
    run -0 agent-loop < <(user 'read it')
    holds '[.[].type | select(test("^(user|assistant|tool_call|result)$"))]
           == ["user", "assistant", "tool_call", "tool_call", "tool_call", "assistant", "result"]
       and (map(select(.type == "tool_call"))[0] | .name == "read" and .input == {path: "notes.txt"})
       and (map(select(.type == "tool_result") | .is_error) | sort) == [false, true, true]
       and any(.content? | strings | test("no tool \"nonsense\". The tools are: .*read"))
       and ([.[] | select(.type == "status").phase] | index(["tools"]) and last == "idle")
       and any(.type == "catalog" and any(.tools[]; .name == "bash" and (has("parameters") | not)))
       and (last | .result == "fine" and .num_turns == 2 and .usage.output == 10 and .status == 0
                   and .total_cost_usd == null and .finish_reason == "end")'
    stored 'map(.type) == ["session", "user", "assistant"] + [range(3) | "tool_result"] + ["assistant"]'
    holds '(.[0].body | tojson | length) < 8000' "$REQUESTS"
}

@test "a message during a run joins it before the next request, or else starts the next run" {
    model chat "$(calls bash '{"command":"echo begun; until [ -e go ]; do sleep .02; done"}')" \
        "$(held one)" "$(says two)"
    start_loop
    tell first
    await tool_delta
    tell steer '"id":"a"'; tell steer '"id":"a"'
    await status '"queued":["steer"]'
    touch go
    await text_delta
    tell later
    await status '"queued":["later"]'
    touch "$SCRATCH/go"
    end_loop
    holds 'map(.turns[-1].text) == ["first", "steer", "later"] and (.[1].turns | length) == 4' "$REQUESTS"
    holds 'map(select(.type == "result").result) == ["one", "two"]' "$EVENTS"
    run -0 agent-loop < <(echo '{"type":"configure","open":{"mode":"continue"},"mute":["catalog","status"]}' &&
        user steer '"id":"a"')
    holds 'map(.type) == ["session"]'
}

@test "tell gives the model masked text and starts no run, and a message marked after waits" {
    echo 'DB_PASSWORD=decoy-8f3a91c27be4' >.env
    model chat "$(calls bash '{"command":"echo begun; until [ -e go ]; do sleep .02; done"}')" \
        "$(says one)" "$(says two)"
    start_loop
    send '{"type":"tell","text":"it is decoy-8f3a91c27be4","typed":"!cat .env"}'
    await user '"from":"shell"'
    tell first
    await tool_delta
    tell later '"after":true'
    send '{"type":"tell","text":"seen"}'
    tell steer
    await status '"queued":["later","steer"]'
    touch go
    end_loop
    stored 'map(select(.type == "user").text) == ["it is [secret:DB_PASSWORD]", "first", "seen", "steer", "later"]'
    holds 'map(select(.type == "result").result) == ["one", "two"]' "$EVENTS"
}

@test "cancel stops a reply or a tool, every call gets one result, and what was queued goes on" {
    model anthropic "$(held partial)" "$(calls bash "$BLOCKS" todo '{"op":"view"}')" "$(says after)"
    start_loop
    tell one
    await text_delta
    send '{"type":"cancel"}'
    await result '"subtype":"cancelled"'
    tell two
    await tool_delta
    tell three
    send '{"type":"cancel"}'
    await result '"status":130'
    await result '"result":"after"'
    end_loop
    stored 'map(select(.type == "assistant").stop) == ["cancelled", "tool_use", "end"]
        and map(select(.type == "tool_result").is_error) == [true, true]'
    run -130 agent-loop < <(user never && echo '{"type":"cancel"}')
    holds 'length == 3' "$REQUESTS"
}

@test "limits on turns, tokens and cost end a run with status 4, and an unknown price is an error" {
    model chat '{"calls":[{"name":"ls","input":{}}],"times":-1,"usage":{"input":1000,"output":0}}'
    run -4 ask go --max-turns 2
    holds 'last | .subtype == "error_max_turns" and .num_turns == 2'
    run -4 ask go --max-tokens 2500
    holds 'last | .subtype == "error_max_tokens" and .num_turns == 3'
    run -2 ask go --max-cost 1
    holds '(last.error.message | test("price of .scripted. is unknown")) and all(.type != "tool_call")'
    config 'models: {scripted: {price: {input: 100, output: 100}}}'
    run -4 ask go --max-cost 0.15
    holds 'last | .subtype == "error_max_budget_usd" and .total_cost_usd == 0.2'
}

@test "a refusal and empty replies fail; a paused answer goes on" {
    model anthropic '{"match":"empty","text":"","times":3}' '{"match":"refuse","text":"no","stop":"refusal"}' \
        '{"match":"pause","text":"so far","stop":"pause_turn"}' \
        "$(says 'the rest')"
    run -1 ask empty
    holds '(map(select(.type == "retry")) | length) == 2 and (last.error.message | test("empty"))'
    run -1 ask refuse
    holds 'last.finish_reason == "refusal"'
    run -0 ask pause
    holds 'last | .result == "the rest" and .num_turns == 2'
}

@test "a cut answer is printed though the run fails, and a cut call is asked for again" {
    local api cut='"stop":"length","calls":[{"name":"write","input":"{\"path\": \"a"}]'
    for api in anthropic chat responses; do
        model "$api" '{"text":"half","stop":"length"}' "{$cut}" "$(says smaller)" "{$cut,\"times\":3}"
        run -1 --separate-stderr agent -n -p long
        [[ $output == half && ${stderr-} == *"raise max_output_tokens"* ]]
        run -0 ask write
        holds 'last.result == "smaller"'
        holds '.[2].turns[-1].text | test("smaller calls")' "$REQUESTS"
        run -1 ask 'write more'
        holds 'last | .subtype == "error_max_output_tokens" and .num_turns == 3'
    done
}

@test "the loop's own tools are found as models misspell them, and take a number in quotes" {
    model chat "$(calls Todo_Tool '{"op":"set","tasks":["a"]}' TODO '{"op":"update","index":"1","status":"failed"}')" \
        "$(says fine)"
    run -0 ask go
    holds 'map(select(.type == "tool_result") | [.name, .content]) == [["todo", "1. [pending] a"], ["todo", "1. [failed] a"]]'
}

@test "--tools holds for every stage's tools, and --no-session writes nothing" {
    model chat "$(calls bash '{"command":"touch made"}')" "$(says fine)"
    run -0 ask go --tools Read,todo --no-session
    holds '.[0].tools == ["read", "todo"] and (.[1].turns[-1].text
           | endswith("no tool \"bash\". The tools are: read, todo."))' "$REQUESTS"
    [[ ! -e made && -z $(find "$STATE" -name '*.jsonl') ]]
    run -2 agent -n -p go --tools reed
    [[ $output == *"'reed', which no stage offers"* ]]
}

@test "--schema gives JSON that fits, after the model has mended it, or else nothing" {
    printf '\xef\xbb\xbf{"type":"object",\r\n"required":["n"],"properties":{"n":{"type":"integer"}}}\r\n' >s.json
    # shellcheck disable=SC2016 # a Markdown fence
    model chat "$(says 'It is 3.')" "$(says '{"n":"3"}')" \
        '{"text":"```json\n{\"n\":\n9007199254740993}\n```"}' '{"text":"[]","times":4}'
    run -0 agent -n -p count --schema s.json
    [[ ${output// /} == '{"n":9007199254740993}' ]]
    holds '(.[0].system | test("required")) and (.[2].turns[-1].text | test("\\$.n has the wrong type"))' "$REQUESTS"
    run -1 --separate-stderr agent -n -p count --schema s.json
    # shellcheck disable=SC2154 # set by run
    [[ -z $output && $stderr == *"does not fit the schema after 4 tries"* ]]
    echo '{"items":{"requried":[]}}' >s.json
    run -2 agent -n -p count --schema s.json
    [[ $output == *"#/items/requried cannot be checked"* ]]
}

@test "set, reload, name, open and the queries work between runs, and a bad line costs nothing" {
    model chat '{"text":"fine","times":-1}'
    echo 'the attached text' >notes.txt
    start_loop
    tell 'see @notes.txt' '"literal":"and @missing.txt"'
    await result
    send 'not json' '{"type":"set","settings":{"modle":"x"}}' '{"type":"invoke","name":"none"}'
    await error 'line 3'; await error "no setting 'modle'"; await error "no command 'none'"
    echo 'Mind the gap.' >AGENTS.md
    send '{"type":"set","settings":{"model":"other"}}' '{"type":"reload"}' '{"type":"name","name":"mine"}'
    tell again
    await result '"model":"other"'
    send '{"type":"history"}' '{"type":"list_sessions"}'
    await history_end; await sessions '"name":"mine"'
    send '{"type":"open","mode":"resume","id":"missing"}' '{"type":"open","mode":"new"}'
    await error missing
    tell fresh
    end_loop
    holds '(.[0].turns[0].text | test("the attached text") and endswith("and @missing.txt"))
       and map(.body.model) == ["scripted", "other", "other"] and map(.turns | length) == [1, 3, 1]
       and map(.system | test("Mind the gap")) == [false, true, true]' "$REQUESTS"
    holds '(map(select(.type == "past").record.type) | index(["user", "assistant"]))
       and (map(select(.type == "session").id) | unique | length) == 2' "$EVENTS"
}
