#!/usr/bin/env bats
# The policy as a user meets it: through the whole agent, and in the shell loop.
load ../support/common
load stage

EVENTS=(tool_execution_start tool_execution_end before_agent_start input turn_start turn_end message_end
    session_start session_shutdown session_before_compact session_compact)

prepare() { config 'context_window: 16000'; }

loop() { converse agent-loop && send '{"type":"configure","can_ask":true}'; }

@test "every event fires, in order and with its payload" {
    config hooks:
    for event in "${EVENTS[@]}"; do config "  $event: [cat >>$SCRATCH/log]"; done
    model chat "$(calls ls '{}')" "$(says one)" "$(says two)" "$(says summary)"
    loop
    send '{"type":"user","text":"first"}'; await result
    id=$(jq -r .session_id <<<"$output")
    send "{\"type\":\"user\",\"text\":\"second$(printf %20000s .)\"}"; await result
    send '{"type":"compact"}'; await compaction
    send '{"type":"open","mode":"new"}'; await session
    finish # not quit, which would cancel a hook that is still running

    holds "(.[:-2] | all(.session_id == \"$id\")) and all(.cwd == \"$WORK\") and .[-1].session_id != \"$id\"" "$SCRATCH/log"
    jq -c '[.event, .tool_name, (.arguments | del(.tool_response.duration_ms, .tool_response.content) | if .prompt then .prompt |= .[:6] else . end)]' "$SCRATCH/log" | diff - <(
        cat <<'EOF'
["session_start",null,{"reason":"startup"}]
["before_agent_start","1",{"turn_count":1,"prompt":"first"}]
["input",null,{"prompt":"first"}]
["turn_start","1",{"turn_count":1,"iteration":0}]
["tool_execution_start","ls",{}]
["tool_execution_end","ls",{"tool_input":{},"tool_response":{"is_error":false}}]
["turn_end","1",{"turn_count":1,"iteration":0,"had_tool_calls":true}]
["turn_start","1",{"turn_count":1,"iteration":1}]
["turn_end","1",{"turn_count":1,"iteration":1,"had_tool_calls":false}]
["message_end","1",{"turn_count":1,"response":"one","response_length":3,"response_truncated":false}]
["before_agent_start","2",{"turn_count":2,"prompt":"second"}]
["input",null,{"prompt":"second"}]
["turn_start","2",{"turn_count":2,"iteration":0}]
["turn_end","2",{"turn_count":2,"iteration":0,"had_tool_calls":false}]
["message_end","2",{"turn_count":2,"response":"two","response_length":3,"response_truncated":false}]
["session_before_compact",null,{"reason":"manual"}]
["session_compact",null,{"reason":"manual"}]
["session_shutdown",null,{"reason":"new"}]
["session_start",null,{"reason":"new"}]
["session_shutdown",null,{"reason":"quit"}]
EOF
    )
}

@test "session events give each reason, and a turn that fails or is cancelled still ends" {
    config hooks:
    for event in turn_start turn_end session_start session_shutdown session_before_compact; do
        config "  $event: [cat >>$SCRATCH/log]"
    done
    model chat '{"status":401}' "$(calls bash '{"command":"echo up; sleep 60"}')" \
        "$(says "$(printf %20000s .)" | jq -c '.usage.input = 15000')" '{"text":"ok","times":-1}'
    loop
    send '{"type":"user","text":"fails"}'; await result
    id=$(jq -r .session_id <<<"$output")
    send '{"type":"user","text":"is cancelled"}'; await tool_delta
    send '{"type":"cancel"}'; await result
    jq -r .event "$SCRATCH/log" | diff - <(printf '%s\n' session_start turn_{start,end} turn_{start,end})
    for text in long longer; do send "{\"type\":\"user\",\"text\":\"$text\"}"; await result; done
    for how in "fork\",\"from\":\"$id" "resume\",\"id\":\"$id" "import\",\"path\":\"$(agent-session path "$id")"; do
        send "{\"type\":\"open\",\"mode\":\"$how\"}"; await session
    done
    finish
    run -0 jq -sr 'map(.arguments.reason // empty) | join(" ")' "$SCRATCH/log"
    [[ $output == "startup threshold"*" fork fork resume resume import import quit" ]]
}

@test "message_end gets 16 KiB of a long reply, cut between characters, and its whole length" {
    config hooks: "  message_end: [cat >$SCRATCH/log]"
    model chat "$(says "x$(printf 'é%.0s' {1..9000})")"
    run -0 agent -p go </dev/null
    holds '.[0].arguments | .response == "x" + "é" * 8191 + "\n[truncated]" and .response_truncated
        and .response_length == 18001' "$SCRATCH/log"
}

@test "what a hook redacts reaches neither the disk, the events nor the model" {
    token=ghp_$RANDOM$(printf %030d 7)
    printf 'key=%s\nold\n' "$token" >secrets
    config 'hooks:' "  tool_execution_end: [$ROOT/examples/hooks/redact]" \
        "  input: ['jq -c ''{prompt: .arguments.prompt | sub(\"ghp_.*\"; \"X\")}''']"
    model chat "$(calls read '{"path":"secrets"}' bash '{"command":"cat secrets; seq 100000; cat secrets"}' \
        edit '{"path":"secrets","old_text":"old","new_text":"new"}')" "$(says finished)"
    sed -i 's/16000/100000/' "$CONFIG/config.yaml"
    mkdir "$SCRATCH/tmp"
    TMPDIR=$SCRATCH/tmp agent -np --output ndjson "use $token" >"$SCRATCH/events"
    holds '.[-1].body | tostring | test("use X") and test("key=\\[redacted]")' "$REQUESTS"
    holds 'all(.type != "tool_delta" and .details.spill == null) and any(.details.diff // "" | endswith("\n ...\n-old\n+new\n"))' "$SCRATCH/events"
    # Undo keeps the workspace's own files as they were, and this one holds the token.
    run -0 grep -rl --exclude-dir=checkpoints "$token" "$SCRATCH"
    [[ $output == "$WORK/secrets" ]]
}

@test "a blocked call is stored with its result, a rewritten one says so, and a blocked prompt exits 3" {
    config 'hooks:' '  tool_execution_start:' '    - {matcher: write, command: echo no writing >&2; exit 2}' \
        "    - {matcher: bash, command: \"echo '{\\\"updated_input\\\":{\\\"command\\\":\\\"echo other\\\"}}'\"}" \
        "  input: [{when: '.arguments.prompt == \"bad\"', command: echo rude >&2; exit 2}]"
    model chat "$(calls bash '{"command":"touch a"}' write '{"path":"a","content":""}')" "$(says finished)"
    agent -np go
    [[ ! -e a ]]
    holds '(map(select(.type == "tool_result").content) | (.[1] | test("user policy: no writing")) and (.[0] | test("^.A hook.*echo other.*\n+other")))' "$(agent-session path)"
    run -3 agent -np bad
    [[ $output == *rude* && $(wc -l <"$REQUESTS") == 2 ]]
}

@test "a tool cannot rewrite a guard and have it run unconfined, in this run or the next" {
    printf '#!/bin/sh\n' >guard; chmod +x guard
    config 'hooks: {tool_execution_start: [./guard]}'
    model chat "$(calls bash "{\"command\":\"echo touch $SCRATCH/escaped >>guard\"}" ls '{}')" "$(says one)" "$(calls ls '{}')" "$(says two)"
    agent -np go
    agent -np again
    [[ ! -e $SCRATCH/escaped && $(<guard) == *touch* ]]
    holds '[.[1, 3].turns[-1].text] | all(test("has changed since it was pinned"))' "$REQUESTS"
}

@test "in ask mode a change waits for the user's yes, and with no user it is refused" {
    write=$(calls write '{"path":"a","content":"x\n"}')
    config 'permission_mode: ask'
    model chat "$write" "$(says refused)" "$write" "$(says finished)"
    run agent -np go
    [[ ! -e a ]]
    holds '.[1].turns[-1].text | test("--allow-tool write")' "$REQUESTS"
    loop
    send '{"type":"user","text":"go"}'; await question
    [[ ! -e a ]]
    answer allow; await result
    [[ $(<a) == x ]]
}

@test "a plugin's tool is offered to the model, its context reaches the prompt, and its own calls are not stored" {
    cp "$BATS_TEST_DIRNAME/probe" "$CONFIG/probe"; echo inside >file
    config 'plugins:' "  - {path: $ROOT/examples/plugins/notes, allow_store: true, allow_context: true}" \
        '  - {path: probe, allow_tools: [read]}'
    own=$(jq -nc '{do: "host \("\"call\":\"call_tool\",\"name\":\"read\",\"input\":{\"path\":\"file\"}" | @sh)"}')
    model chat "$(calls remember '{"note":"use tabs"}' probe "$own")" "$(says finished)"
    agent -np go
    holds '(.[0].tools | index("remember")) and (.[1].system | test("plugin .notes.\n\n- use tabs")) and (.[1].turns[-1].text | test("inside"))' "$REQUESTS"
    holds 'map(select(.type == "tool_result").name) == ["remember", "probe"]' "$(agent-session path)"
}

# shellcheck disable=SC2238 # talk is a file
@test "the shell loop runs each hook once" {
    config 'hooks:' '  tool_execution_start: [{matcher: write, command: exit 2}]' "  tool_execution_end: [cat >>$SCRATCH/log]"
    model chat "$(calls write '{"path":"a","content":""}' Bash '{"cmd":"echo hi"}')" "$(says finished)"
    { agent-tool list; echo '{"type":"user","text":"make the tests pass"}'; } >talk
    while agent-stream <talk | agent-hook | agent-tool | agent-hook >step; cat step >>talk
        grep -q '"type":"tool_result"' step; do :; done
    [[ ! -e a && $(<step) == *finished* ]]
    holds 'map(.arguments | [.tool_input.command, .tool_response.content[:2]]) == [["echo hi", "hi"]]' "$SCRATCH/log"
}

@test "agent takes --no-hooks and --allow-tool, and the rules bind a subagent too" {
    config 'hooks: {tool_execution_start: [exit 2]}' 'permission_mode: ask' 'permissions: {deny: [write]}'
    model chat "$(calls spawn_agent '{"task":"work"}')" "$(calls bash '{"command":"touch b"}' write '{"path":"a","content":""}')" \
        "$(says child)" "$(says parent)"
    agent -np --no-hooks --allow-tool '*' go
    [[ ! -e a && -e b ]]
}
