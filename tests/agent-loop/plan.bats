#!/usr/bin/env bats
# Plan mode, and the answers that spare later questions.

load ../support/common
load drive

PLAN='{"text":"1. Make the file.\n2. Look at it."}'

# answers FIELDS: waits for a question, and answers it so.
answers() {
    await question
    QUESTION=$EVENT
    send "$(jq -c "{type: \"answer\", id} + {$1}" <<<"$EVENT")"
}

@test "under -p plan mode changes nothing, whatever is granted, prints the plan, and stays with the session" {
    mkdir "$SCRATCH/granted"; echo hello >seen
    config 'sandbox: off' 'permission_mode: ask' 'permissions: {allow: [write]}' "allow_write: [$SCRATCH/granted, $WORK]" \
        'allow_unconfined: [touch made]'
    model anthropic "$(calls bash "{\"command\":\"cat seen; touch made $SCRATCH/granted/made\"}" spawn_agent '{"task":"child"}' \
        terminal '{"command":"touch made"}' bash '{"command":"touch made","allow_write":"."}' write '{"path":"made","content":"x"}')" \
        "$(calls bash '{"command":"touch made","unconfined":true}')" "$(says 'could not')" "$PLAN" "$PLAN" \
        "$(calls write '{"path":"made","content":"x"}')" "$(says made)"
    run -0 --separate-stderr agent -np go --permission-mode plan
    [[ $output == '1. Make'* && ${stderr-} == *'--permission-mode ask'* ]]
    [[ ! -e made && ! -e $SCRATCH/granted/made ]]
    holds '(.[0].turns | (.[-2].text | test("Plan mode is on")) and .[-1].text == "go")
        and (last.turns[-5:] | map(.text) | (.[0] | test("hello")) and (.[2:] | all(test("plan mode is on"))))' "$REQUESTS"
    run -3 ask again -c --until true
    holds 'last | .plan and (.check.passed | not)'
    run -0 ask 'do it' -c --permission-mode auto
    holds '[last.turns[].text // "" | scan("Plan mode is (on|off)")[0]] == ["on", "off"]' "$REQUESTS"
    [[ -e made ]]
}

@test "a plan is sent back with words, rejected, and then approved as edited, in the mode from before" {
    model chat "$(says 'Which file?')" "$PLAN" "$PLAN" "$PLAN" "$(calls write '{"path":"made","content":"x"}' bash '{"command":"true"}')" "$(says made)"
    start_loop '"can_ask":true,"flags":{"permission_mode":"ask"}'
    send '{"type":"set","settings":{"permission_mode":"auto"}}' '{"type":"set","settings":{"permission_mode":"plan"}}'
    tell go
    await result
    tell 'that one'
    answers 'decision: "deny", text: "shorter"'
    answers 'decision: "deny"'
    await result '"plan":true'
    tell again
    answers 'decision: "allow", text: "1. MY WAY", mode: true'
    [[ $QUESTION == *"sets the permission mode to 'ask'"* ]]
    answers 'decision: "allow"'
    [[ $QUESTION == *'Run this command'* && -e made ]]
    await result
    end_loop
    holds '.[2].turns[-1].text == "shorter" and any(.[4].turns[].text; test("edited it:\n\n1. MY WAY"))' "$REQUESTS"
    run -0 agent undo --yes
    [[ ! -e made ]]
}

@test "--plan reads before it plans, and changes nothing until then" {
    echo hello >seen
    model anthropic "$(says 'Some analysis.')" "$(calls read '{"path":"seen"}' write '{"path":"made","content":"x"}')" "$PLAN" \
        "$(calls write '{"path":"later","content":"x"}' todo '{"op":"clear"}')" "$(says fine)"
    run -0 ask go --plan
    [[ ! -e made && -e later ]]
    holds 'any(.type == "plan" and (.text | startswith("1. Make"))) and map(select(.type == "status"))[-1].usage.input == 50'
    holds '.[2].turns[-2].text | test("hello")' "$REQUESTS"
}

@test "a project's files can tighten the mode, and never loosen it" {
    mkdir .agent; echo 'permission_mode: accept-edits' >.agent/config.yaml
    model chat '{"text":"fine","times":-1}'
    run -0 ask go -a
    holds 'any(.access.permission_mode? == "accept-edits")'
    config 'permission_mode: plan'
    run -0 ask go -a
    holds 'last.plan'
}

# offered COMMAND...: the prefix that a question offers for each, or "-"; nothing if it is not asked.
offered() {
    local command
    for command; do
        { echo '{"type":"configure","can_ask":true,"flags":{"permission_mode":"ask"}}'
          jq -nc --arg command "$command" '{type: "tool_call", id: "a", name: "bash", input: {$command}}'; } |
            agent-hook | jq -j 'select(.type == "question") | (.wider // "-" | ltrimstr("commands that start \u0027") | rtrimstr("\u0027")) + ","'
    done
}

@test "a prefix is never one that runs anything, and never covers a chained command or an ask rule" {
    [[ $(offered 'npm test -- -u' 'npm run build' 'python3 -m pytest x' 'git status -s' 'ls src' './t.sh --all' 'mytool sync now') == \
        'npm test,npm run build,python3 -m pytest,git status,ls,./t.sh,mytool sync,' ]]
    [[ $(offered 'python3 -c 1' 'bash -c ls' 'git -C . push' 'sudo ls' 'rm x' 'A=1 ls' 'uv run python' 'npx' 'ls; ls') == -,-,-,-,-,-,-,-,-, ]]
    config 'permissions: {ask: [{tool: bash, command: git diff --stat}]}'
    model chat "$(calls bash '{"command":"git diff -U1"}')" "$(says fine)"
    start_loop '"can_ask":true,"flags":{"permission_mode":"ask"}'
    tell go
    answers 'decision: "allow", wider: true'
    end_loop
    [[ -z $(offered 'git diff' 'git diff HEAD -- "a;b" 2>&1') ]]
    # shellcheck disable=SC2016 # for the tool's shell
    run offered 'git diff && touch x' 'git diff; git diff' 'git diff | sh' 'git diff $(touch x)' 'git diff `touch x`' 'git diff >x' \
        $'git diff\ntouch x' 'git diff <(touch x)' 'git diff & touch x' 'PATH=. git diff' 'git diff --stat' 'git difftool'
    [[ $output == '-,-,-,-,-,-,-,-,-,-,-,git difftool,' ]]
    agent-hook revoke 'bash prefix: git diff'
    [[ $(offered 'git diff') == 'git diff,' ]]
}

@test "accepting all edits holds from the same reply on, in the workspace only; words about a child's call go to it" {
    model chat "$(calls write '{"path":"a","content":"x"}' write '{"path":"b","content":"x"}')" \
        "$(calls write '{"path":"c","content":"x"}' write '{"path":"/dev/shm/not-made/d","content":"x"}')" \
        "$(calls spawn_agent '{"task":"child"}')" "$(calls bash '{"command":"true"}')" '{"text":"fine","times":2}'
    start_loop '"can_ask":true,"flags":{"permission_mode":"ask"}'
    tell go
    answers 'decision: "allow", mode: true'
    answers 'decision: "deny", text: "keep it here"'
    [[ $QUESTION == *not-made* && $QUESTION != *'"mode"'* && -e a && -e b && -e c ]]
    answers 'decision: "allow"'
    answers 'decision: "deny", text: "use ls"'
    await result
    end_loop
    holds '.[2].turns[-1].text == "keep it here" and .[4].turns[-1].text == "use ls"
        and (last.turns | all(.text != "use ls"))' "$REQUESTS"
    stored 'any(.settings.permission_mode? == "accept-edits")'
}
