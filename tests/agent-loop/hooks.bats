#!/usr/bin/env bats
# When the loop fires each hook event, and how it routes questions.

load ../support/common
load drive

@test "the events fire in order with their arguments, and with no hook the stage never starts" {
    model chat '{"match":"Summarize this conversation","text":"summary"}' '{"match":"plain","text":"fine"}' \
        '{"calls":[{"name":"ls","input":{}}],"usage":{"input":7000,"output":1}}' "$(says 'the end')"
    start_loop
    tell plain
    await result
    [[ -z $(stage agent-hook) ]]
    end_loop
    config 'context_window: 8000' 'hooks:'
    local name
    for name in session_{start,shutdown,before_compact,compact} before_agent_start input turn_{start,end} \
        message_end tool_execution_{start,end}; do
        config "  $name: [{command: 'cat >>$SCRATCH/log'}]"
    done
    run -0 agent-loop < <(user go && echo '{"type":"open","mode":"new"}')
    holds 'map(.event) == ["session_start", "before_agent_start", "input", "turn_start", "tool_execution_start",
           "tool_execution_end", "turn_end", "session_before_compact", "session_compact", "turn_start", "turn_end",
           "message_end", "session_shutdown", "session_start", "session_shutdown"]
       and map(.arguments.reason // empty) == ["startup", "threshold", "threshold", "new", "new", "quit"]
       and .[1].arguments == {turn_count: 1, prompt: "go"}
       and [.[6, 10].arguments | [.iteration, .had_tool_calls]] == [[0, true], [1, false]]
       and .[11].arguments == {turn_count: 1, response: "the end", response_length: 7, response_truncated: false}
       and .[12].session_id == .[0].session_id and .[13].session_id != .[0].session_id' "$SCRATCH/log"
}

@test "hooks rewrite or block a message before it is stored, and each sees what earlier calls did" {
    cat >>"$CONFIG/config.yaml" <<'EOF'
hooks:
  before_agent_start: [{when: '.arguments.prompt == "forbidden"', command: 'echo not that >&2; exit 2'}]
  input: [{command: 'jq -c "{updated_input: {prompt: (.arguments.prompt | sub(\"hunter2\"; \"***\"))}}"'}]
  tool_execution_start: [{matcher: bash, command: 'test -e made || exit 2'}]
EOF
    model chat "$(calls write '{"path":"made","content":""}' bash '{"command":"true"}')" "$(says fine)"
    run -3 agent -n -p forbidden
    [[ $output == *"a hook blocked the message: not that"* ]]
    run -0 agent -p --output ndjson 'key:' <<<'hunter2'
    holds 'map(select(.type == "tool_result").is_error) == [false, false] and any(.text? // "" | test("^key:\n\n\\*"))'
    run -1 grep -r -e hunter2 -e forbidden "$STATE/sessions" "$REQUESTS"
}

@test "a question reaches the client and its answer the stage; a cancel or a dead stage denies it" {
    config 'permission_mode: ask'
    model chat "$(calls bash '{"command":"touch a"}' bash '{"command":"touch b"}' bash '{"command":"touch c"}' \
        bash '{"command":"touch d"}')"
    start_loop '"can_ask":true'
    tell go
    local decision
    for decision in allow deny; do
        await question
        send "$(jq -c --arg decision "$decision" '{type: "answer", id, $decision}' <<<"$EVENT")"
        await answer "$decision"
    done
    await question 'touch c'
    kill -KILL "$(stage agent-hook)"
    await tool_result 'could not check it'
    await question 'touch d'
    send '{"type":"cancel"}'
    await answer deny
    end_loop 130
    [[ $(echo ?) == a ]]
}

@test "a plugin's tool, command, message, prompt part and borrowed call all find their way" {
    cat >stage.jq <<'EOF'
if .type == "configure" then
    {type: "tool", name: "peek", description: "", parameters: {type: "object"}},
    {type: "command", name: "greet", description: ""}, {type: "ready"}
elif .type == "invoke" then
    {type: "system", name: "plugin", text: "FROM A PLUGIN"}, {type: "user", text, from: "plugin"}, {type: "invoked"}
elif .type == "tool_call" then {type, id: "for-\(.id)", name: "read", input: {path: "notes.txt"}, from: "plugin"}
elif .type == "tool_result" then .id |= ltrimstr("for-") | .name = "peek"
else empty end
EOF
    config "stages: {hook: [jq, -c, --unbuffered, -f, $WORK/stage.jq]}"
    echo 'the notes' >notes.txt
    model chat "$(calls peek '{}')" "$(says fine)"
    run -0 agent-loop <<<'{"type":"invoke","name":"greet","text":"see @notes.txt"}'
    holds 'any(.commands[]?.name == "greet") and any(.type == "invoked") and last.result == "fine"'
    holds '(.[0] | (.system | test("FROM A PLUGIN")) and .turns[0].text == "see @notes.txt")
       and (.[1].turns[-1].text | test("the notes"))' "$REQUESTS"
    stored 'map(select(.type == "tool_result").name) == ["peek"] and .[1].from == "plugin"'
}
