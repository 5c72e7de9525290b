#!/usr/bin/env bats
load ../support/common
load stage

passed() { holds "map(select(.type == \"tool_call\").id) == (\"$1\" | split(\" \"))"; }

@test "deny outranks ask, ask outranks allow, and allow outranks the mode" {
    config 'permission_mode: ask' 'permissions:' \
        "  allow: [Bash, 'mcp__docs__*']" \
        "  ask: [{tool: bash, when: '.arguments.command | test(\"push\")'}]" \
        "  deny: [{tool: bash, when: '.arguments.command | test(\"force\")', reason: never force}]"
    filter "$(call a bash '{"command":"make"}')" "$(call b bash '{"command":"push"}')" \
        "$(call c shell '{"cmd":"push force"}')" "$(call d read '{"path":"x"}')" \
        "$(call e write '{"path":"x","content":""}')" "$(call f mcp__docs__get '{}')" "$(call g mcp__db__drop '{}')"
    passed 'a d f'
    holds '(.[1].content | test("permissions.ask.*no one to ask.*--allow-tool bash"))
        and .[2].content == "Blocked by user policy: never force"
        and (.[4].content | test("permission_mode.*--allow-tool write"))'
}

@test "--allow-tool answers questions, and lifts no deny rule" {
    config 'permissions: {deny: [edit]}'
    run -0 agent-hook --permission-mode ask --allow-tool bash,edit < <(call a bash '{}' && call b edit '{}' && call c write '{}')
    passed a
}

@test "rules judge the call as the hooks left it, and a faulty filter denies" {
    config "hooks: {tool_execution_start: [{matcher: bash, command: \"echo '{\\\"updated_input\\\":{\\\"cmd\\\":\\\"rm\\\"}}'\"}]}" \
        "permissions: {deny: [{tool: 'bash|ls', when: '.arguments.command | test(\"rm\")'}]}"
    filter "$(call a bash '{"command":"ls"}')" "$(call b ls '{}')"
    holds '(.[0].content | test("has the rule")) and (.[1].content | test("faulty"))'
}

@test "a path rule holds however the path is written" {
    mkdir src secrets
    ln -s secrets/key innocent && ln -s ../Makefile src/out
    config 'permission_mode: ask' 'permissions:' "  deny: [{tool: '*', path: [secrets/, '*.pem', ~/notes]}]" \
        "  allow: [{tool: write, path: ['src/**', '*.md']}]"
    for path in secrets/key "secrets /key" ./src/../secrets/key "$WORK//secrets/a/b" innocent src/a.pem /etc/b.pem ../home/notes/x; do
        filter "$(call a read "{\"path\":\"$path\"}")"
        [[ $output == *'"blocked":true'* ]]
    done
    filter "$(call a write '{"path":"src/new/a.c"}')" "$(call b write '{"path":"src/../b.c"}')" \
        "$(call c write '{"path":"src/out"}')" "$(call d write '{"path":"doc/a.md"}')" \
        "$(call e write '{"path":"../a.md"}')" "$(call f read '{"path":"secrets2"}')"
    passed 'a d f'
}

@test "a question shows the exact command or diff, holds later calls back, and lets results by" {
    config 'permission_mode: ask'
    printf 'top\nold\n' >f
    stage
    send "$(call a bash '{"command":"make\nmake test"}')" "$(call b edit '{"path":"f","old_text":"old","new_text":"new"}')"
    await question
    holds '.[0] | .kind == "tool" and .call_id == "a" and .detail == "make\nmake test"'
    question=$output
    send '{"type":"answer","id":"another","decision":"allow"}' "$(result z read text)"
    await tool_result
    run ! grep tool_call "$HEARD"
    output=$question answer allow
    await tool_call
    await question
    holds '.[0].detail | . == "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n top\n-old\n+new\n"'
    answer deny
    await tool_result
    holds '.[0] | .id == "b" and .details.blocked'
    send "$(call c bash '{"command":"make\nmake test"}')"
    await question
    send '{"type":"cancel"}' "$(call d bash '{"command":"x"}')"
    finish
    holds '.[-3:] | map(.type) == ["tool_result", "question", "tool_result"] and (.[2].content | test("never answered"))' "$HEARD"
}

@test "a question does not quote a key that lies in the workspace" {
    config 'permission_mode: ask' "api_key_file: $WORK/key"
    echo hush >key
    stage
    send "$(call a write '{"path":"key","content":"new"}')"
    await question
    [[ $output == *+new* && $output != *hush* ]]
}

@test "always covers that command or that file in that project, until it is revoked" {
    config 'permission_mode: ask'
    stage
    send "$(call a bash '{"command":"make"}')" "$(call b write '{"path":"f","content":"1"}')" "$(call c bash '{"command":"rm x"}')"
    for decision in allow allow deny; do await question && answer "$decision" true; done
    finish
    calls=("$(call a bash '{"command":"make"}')" "$(call b bash '{"command":"make; rm x"}')"
        "$(call c edit '{"path":"./f","old_text":"1","new_text":"2"}')" "$(call d write '{"path":"g","content":""}')")
    filter "${calls[@]}"
    passed 'a c'
    run -0 agent-hook --allow-tool bash < <(call a bash '{"command":"rm x"}')
    [[ $output == *"refused this for good"* && -z $(ls -A) ]]

    mkdir sub && cd sub
    filter "${calls[@]}"
    passed ''
    ln -s "$WORK" "$SCRATCH/link" && cd "$SCRATCH/link"
    run -0 agent-hook grants
    [[ $output == $'1\tallow\ttool\tbash: make\n2\tallow\ttool\tchange: '"$WORK"$'/f\n3\tdeny\ttool\tbash: rm x' ]]
    run -1 agent-hook revoke 1 9
    agent-hook revoke 1 'bash: rm x'
    run -0 agent-hook grants --output ndjson
    holds 'length == 1 and (.[0].value | startswith("change"))'
    agent-hook revoke --all
    filter "${calls[@]}"
    passed ''
}

@test "always for a file does not answer a rule that looks at what is written" {
    config 'permission_mode: ask' "permissions: {ask: [{tool: write, when: '.arguments.content == \"risky\"'}]}"
    stage
    send "$(call a write '{"path":"f","content":"safe"}')" "$(call b write '{"path":"f","content":"risky"}')"
    await question && answer allow true
    await question
    holds '.[0] | .call_id == "b" and (.always | test("exactly these arguments"))'
}

@test "a damaged store of answers refuses, and says how to mend it" {
    config 'permission_mode: ask'
    stage
    send "$(call a bash '{"command":"make"}')"
    await question && answer allow true
    finish
    [[ $(stat -c %a "$STATE"/grants/*) == 600 ]]
    sed -i 's/"version":1/"version":2/' "$STATE"/grants/*
    filter "$(call a bash '{"command":"make"}')"
    [[ $output == *"agent-hook revoke --all"*'"blocked":true'* ]]
}

@test "a project can tighten the rules and cannot loosen them" {
    mkdir .agent
    config 'permission_mode: ask' 'permissions: {allow: [bash, edit]}'
    printf 'permission_mode: auto\npermissions: {ask: [bash]}\n' >.agent/config.yaml
    run -0 agent-hook -a < <(call a bash '{}' && call b write '{}' && call c edit '{}')
    passed c
    for loose in 'permissions: {allow: [write]}' 'run_hooks: false'; do
        echo "$loose" >.agent/config.yaml
        run -2 agent-hook -a list
        [[ $output == *"a project cannot set this"* ]]
    done
}

@test "the rules in the manual work as printed" {
    sed -n '/^permission_mode:/,/reason:/p' "$ROOT/man/agent-hook.1.scd" >"$CONFIG/config.yaml"
    filter "$(call a edit '{"path":"src/a"}')" "$(call b bash '{"command":"make test"}')" \
        "$(call c bash '{"command":"make\nrm x"}')" "$(call d read '{"path":".env"}')"
    passed 'a b'
}

@test "a rule that could never match fails the load" {
    config "permissions: {deny: ['Bash(git push)']}"
    run -2 agent-hook list
    [[ $output == *"conditions go in 'when'"* ]]
}
