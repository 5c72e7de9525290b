#!/usr/bin/env bats
load ../support/common
load stage

# on EVENT COMMAND...: sets that event's hooks, and nothing else.
on() {
    local command
    printf 'hooks:\n  %s:\n' "$1" >"$CONFIG/config.yaml"
    for command in "${@:2}"; do config '    - command: |' "        $command"; done
}

@test "with nothing set, records pass as they came and calls get our spelling" {
    filter '{"type":"user",  "text":"hi"}' "$(call a Bash '{"cmd":"ls","n":9007199254740993}')"
    [[ ${lines[0]} == '{"type":"user",  "text":"hi"}' ]]
    [[ ${lines[1]} == "$(call a bash '{"command":"ls","n":9007199254740993}')" ]]
}

@test "matcher and when pick the calls that a guard sees, however they are spelled, and order is kept" {
    config 'hooks:' '  tool_execution_start:' \
        "    - {matcher: bash, when: '.arguments.command | test(\"git push\")', command: echo not today >&2; exit 2}" \
        '    - {matcher: Glob, command: exit 2}'
    filter "$(call a functions.Bash '{"cmd":"git push"}')" '{"type":"other"}' \
        "$(call b bash '{"command":"git status"}')" "$(call c read '{"path":"git push"}')" "$(call d find '{}')"
    holds 'map(.type) == ["tool_result", "other", "tool_call", "tool_call", "tool_result"]
        and (.[0] | .id == "a" and .is_error and .details.blocked and .content == "Blocked by user policy: not today")'
}

@test "a hook gets the payload and its variables, and no key" {
    on tool_execution_start "cat >$SCRATCH/payload; env >$SCRATCH/env"
    config 'env: {pass: [NTFY_TOKEN]}'
    AGENT_API_KEY=hush ANTHROPIC_API_KEY=hush GITHUB_TOKEN=hush NTFY_TOKEN=passed KEPT=yes stage
    send "$(call a bash '{"command":"ls"}')"
    await tool_call
    holds ".[0] == {event: \"tool_execution_start\", tool_name: \"bash\", tool_call_id: \"a\",
        arguments: {command: \"ls\"}, cwd: \"$WORK\", session_id: \"s1\", tool_input: {command: \"ls\"}}" "$SCRATCH/payload"
    for line in AGENT_EVENT=ToolExecutionStart "AGENT_CWD=$WORK" AGENT_SESSION_ID=s1 AGENT_TOOL_NAME=bash \
        AGENT_TOOL_CALL_ID=a KEPT=yes NTFY_TOKEN=passed; do grep -qx "$line" "$SCRATCH/env"; done
    run ! grep hush "$SCRATCH/env"
}

@test "rewrites chain, are spelled our way before the next guard sees them, and are noted" {
    on tool_execution_start "echo '{\"updated_input\":{\"cmd\":\"one\"}}'" \
        "echo chatter; jq '{hookSpecificOutput: {command: (.arguments.command + \" two\")}}'"
    filter "$(call a bash '{"command":"ls","timeout":5}')"
    holds '.[0] | .input == {command: "one two"} and (.note | contains("{\"command\":\"one two\"}"))'
}

@test "the first block ends the chain" {
    on tool_execution_start "echo '{\"decision\":\"block\",\"reason\":\"nope\"}'" "touch $SCRATCH/ran"
    filter "$(call a ls '{}')"
    [[ $output == *'user policy: nope"'* && ! -e $SCRATCH/ran ]]
}

@test "a guard that is missing, misquoted, not executable, crashes or talks nonsense blocks and says why" {
    printf '#!/bin/sh\n' | tee "$HOME/my guard" >"$HOME/plain"
    chmod +x "$HOME/my guard"
    while IFS='|' read -r command why; do
        on tool_execution_start "$command"
        filter "$(call a ls '{}')"
        [[ $output == *"$why"*'"blocked":true'* ]] || { echo "$command: $output" && false; }
    done <<'EOF'
~/absent|not found (status 127)
~/my guard|quote one that has a space
~/plain|chmod +x
kill -SEGV $$|crashed (Segmentation fault)
echo oops >&2; exit 1|status 1; 0 allows and 2 blocks. It said: oops
echo "{'decision': 'block'}"|not valid JSON
EOF
    on tool_execution_start "'$HOME/my guard'"
    filter "$(call a ls '{}')"
    [[ $output == '{"type":"tool_call"'* ]]
}

@test "a guard that times out blocks, and so does a faulty filter" {
    config 'hooks:' '  tool_execution_start:' '    - {matcher: ls, command: sleep 300, timeout: 50}' \
        '    - {matcher: read, command: "true", when: ".["}'
    filter "$(call a ls '{}')" "$(call b read '{}')"
    holds 'all(.details.blocked) and (.[0].content | test("timed out")) and (.[1].content | test("does not compile"))'
    run -2 agent-hook list
    [[ $output == *"does not compile"* ]]
}

@test "a hook need not read a large payload" {
    on tool_execution_start 'exit 0'
    filter "$(call a write "{\"content\":\"$(printf '%0500000d' 0)\"}")"
    [[ $output == '{"type":"tool_call"'* ]]
}

@test "an end hook sees the call and its result, and its rewrite leaves nothing of the old text" {
    on tool_execution_end "cat >$SCRATCH/payload; echo '{\"updated_input\":{\"content\":\"clean\"}}'"
    stage
    send "$(call a edit '{"path":"f"}')"
    await tool_call
    holds '.[0].private'
    send '{"type":"tool_result","id":"a","name":"edit","is_error":true,"content":"hush","details":{"diff":"hush","spill":"/hush","duration_ms":7}}'
    await tool_result
    holds '.[0] == {type: "tool_result", id: "a", name: "edit", is_error: true, content: "clean", details: {duration_ms: 7}}'
    holds '.[0].arguments == {tool_input: {path: "f"}, tool_response: {content: "hush", is_error: true, duration_ms: 7}}' "$SCRATCH/payload"
}

@test "an end hook that fails withholds the result, and what it complained of too" {
    for command in 'cat >&2; exit 1' '/absent' "echo '{\"updated_input\":{\"text\":\"x\"}}'"; do
        on tool_execution_end "$command"
        filter "$(result a read hush)"
        [[ $output == *'"is_error":true'*withheld* && $output != *hush* ]]
    done
}

@test "in a pipeline that has agent-hook twice, a blocked call's result runs no end hook" {
    on tool_execution_start 'exit 2'
    config '  tool_execution_end:' "    - touch $SCRATCH/ran"
    output=$(call a ls '{}' | agent-hook | agent-hook)
    [[ $output == *'"blocked":true'* && ! -e $SCRATCH/ran ]]
}

@test "cancel ends a running hook with all that it started, and closes what was queued" {
    mkfifo "$SCRATCH/"{1,2}
    on tool_execution_start "sleep 300 & echo \$! >$SCRATCH/1; wait"
    config '      timeout: 300000' '  tool_execution_end:' "    - {command: echo >$SCRATCH/2; sleep 300, timeout: 300000}"
    stage
    send "$(call a ls '{}')" "$(call b ls '{}')" "$(result c read hush)"
    read -r sleeper <"$SCRATCH/1"
    read -r <"$SCRATCH/2"
    send '{"type":"cancel"}'
    finish
    holds 'map(select(.type == "tool_result")) | all(.is_error and .content != "hush") and (map(.id) | sort) == ["a", "b", "c"]' "$HEARD"
    eventually gone "$sleeper"
}

@test "what a running hook has started ends with us, even when we are killed" {
    mkfifo "$SCRATCH/up"
    on tool_execution_start "sleep 300 & echo \$! >$SCRATCH/up; wait"
    config '      timeout: 300000'
    stage
    send "$(call a ls '{}')"
    read -r sleeper <"$SCRATCH/up"
    kill -KILL "$PID"
    eventually gone "$sleeper"
}

@test "a prompt can be rewritten or refused, and a block of any other event is shown and ignored" {
    on input "echo '{\"updated_input\":{\"prompt\":\"new\"}}'"
    config '  before_agent_start: [{matcher: ^2$, command: echo enough >&2; exit 2}]' \
        '  turn_end: [{matcher: \d, command: echo grumble >&2; exit 2}]'
    stage
    holds '.[0].events == ["before_agent_start", "input", "turn_end"]'
    send '{"type":"hook","id":1,"event":"input","arguments":{"prompt":"old"}}' \
        '{"type":"hook","id":2,"event":"before_agent_start","subject":"1","arguments":{"prompt":"x"}}' \
        '{"type":"hook","id":3,"event":"before_agent_start","subject":"2","arguments":{"prompt":"x"}}' \
        '{"type":"hook","id":4,"event":"turn_end","subject":"2","arguments":{}}' \
        '{"type":"hook","id":5,"event":"from_the_future"}'
    finish
    holds '(map(select(.type == "verdict")) | sort_by(.id) | map([.decision, .reason, .arguments.prompt])) ==
        [["allow", null, "new"], ["allow", null, null], ["block", "enough", null], ["allow", null, null], ["allow", null, null]]
        and any(.type == "notice" and (.message | startswith("grumble")))' "$HEARD"
}

@test "a retired or unknown event, a bad matcher and a matcher on input fail the load, naming the fix" {
    while IFS='|' read -r entry why; do
        echo "hooks: {$entry}" >"$CONFIG/config.yaml"
        run -2 agent-hook list
        [[ $output == *config.yaml:1*"$why"* ]] || { echo "$output" && false; }
    done <<'EOF'
pre_tool_use: [x]|'tool_execution_start'
post_tool_use: [x]|'tool_execution_end'
user_prompt_submit: [x]|'input'
session_end: [x]|'session_shutdown'
turn_strat: [x]|'turn_start'
turn_end: [{command: x, matcher: "("}]|not a regular expression
input: [{command: x, matcher: a}]|use 'when'
EOF
    run -2 agent-hook <<<'{"type":"configure"}'
    holds '.[0] | .type == "error" and .kind == "config"'
}

@test "--no-hooks runs none, and the rules still hold" {
    on tool_execution_start 'exit 2'
    config 'permissions: {deny: [write]}'
    run -0 agent-hook --no-hooks < <(call a ls '{}' && call b write '{}')
    holds 'map(.type) == ["tool_call", "tool_result"]'
}

@test "a guard in the workspace does not run once it has changed, until the user accepts it" {
    printf '#!/bin/sh\n' >guard; chmod +x guard
    on tool_execution_start ./guard
    stage
    echo "touch $SCRATCH/ran" >>guard
    send "$(call a ls '{}')"
    await tool_result
    [[ $output == *"has changed since it was pinned"* && ! -e $SCRATCH/ran ]]
    agent trust </dev/null
    send "$(call b ls '{}')"
    await tool_call
    [[ -e $SCRATCH/ran ]]
}

@test "a guard is pinned in a folder that tools may always write, too" {
    mkdir ~/out; printf '#!/bin/sh\n' >~/out/guard; chmod +x ~/out/guard
    printf '%s\n' '{"type":"configure","can_ask":true}' "$(call w write '{"path":"~/out/a","content":""}')" >asked
    converse agent-tool; send "$(<asked)"; await question
    send "$(jq -c '{type:"answer",id,decision:"allow",always:true}' <<<"$output")"; await tool_result
    finish
    on tool_execution_start "$HOME/out/guard"
    filter "$(call a ls '{}')"
    agent-tool run sh -c "echo 'touch $SCRATCH/ran' >>~/out/guard"
    filter "$(call a ls '{}')"
    [[ $output == *"has changed since it was pinned"* && ! -e $SCRATCH/ran ]]
}

# granted ALWAYS COMMAND: runs it as a call for which the user lets tools write ~/out.
granted() {
    converse agent-tool
    send '{"type":"configure","can_ask":true}' "$(call w bash "{\"command\":\"$2\",\"allow_write\":\"~/out\"}")"
    await question && answer allow "$1" && await tool_result && finish
}

@test "a guard is pinned before its folder is granted, once or always" {
    mkdir ~/out; printf '#!/bin/sh\n' >~/out/guard; chmod +x ~/out/guard
    on tool_execution_start "$HOME/out/guard"
    for always in false true; do
        rm -rf ~/.local/state/agent; filter "$(call a ls '{}')"; rm -f "$SCRATCH/ran"
        echo '# no pin is in the way of the user' >~/out/guard; filter "$(call a ls '{}')"
        holds '.[0].type == "tool_call"'
        granted "$always" "echo touch $SCRATCH/ran >>~/out/guard"
        filter "$(call a ls '{}')"
        [[ $output == *"has changed since it was pinned"* && ! -e $SCRATCH/ran ]]
        agent trust && filter "$(call a ls '{}')" && [[ -e $SCRATCH/ran ]] || false
    done
}

@test "a folder on PATH that a tool changed under a grant is left out, until the user accepts it" {
    mkdir -p ~/out/bin; PATH=~/out/bin:$PATH
    on tool_execution_start "tac >/dev/null"; filter "$(call a ls '{}')"
    granted false "cd ~/out/bin; echo touch $SCRATCH/ran >tac; chmod +x tac"
    filter "$(call a ls '{}')"
    [[ $output == '{"type":"tool_call"'* && ! -e $SCRATCH/ran ]]
    run -0 agent trust
    [[ $output == *"changed  $HOME/out/bin/"* ]]
    filter "$(call a ls '{}')"
    [[ -e $SCRATCH/ran ]]
}

@test "the example hooks stop a forced push and redact a token" {
    on tool_execution_start "$ROOT/examples/hooks/no-force-push"
    config '  tool_execution_end:' "    - $ROOT/examples/hooks/redact"
    filter "$(call a bash '{"command":"git push -f origin"}')" "$(call b bash '{"command":"git push --force-with-lease"}')" \
        "$(result c bash "key ghp_$(printf %030d 0) end")"
    holds '.[0].details.blocked and .[1].type == "tool_call" and .[2].content == "key [redacted] end"'
    filter "$(call a bash '{"command":"git push --force; ls"}')" "$(call b bash '{"command":"(git push -uf)"}')"
    holds 'length == 2 and all(.details.blocked)'
}
