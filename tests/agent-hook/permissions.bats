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
    ln -s secrets/key innocent; ln -s ../Makefile src/out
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
    PREVIEWS=true stage
    send "$(call a bash '{"command":"make\nmake test"}')" "$(call b edit '{"path":"f","old_text":"old","new_text":"new"}')"
    await question
    holds '.[0] | .kind == "tool" and .call_id == "a" and .detail == "make\nmake test"'
    question=$output
    send '{"type":"answer","id":"another","decision":"allow"}' "$(result z read text)"
    await tool_result
    run ! grep tool_call "$HEARD"
    output=$question answer allow
    await tool_call
    await preview
    send "$(agent-tool <<<"$output")"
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
    for decision in allow allow deny; do await question; answer "$decision" true; done
    finish
    calls=("$(call a bash '{"command":"make"}')" "$(call b bash '{"command":"make; rm x"}')"
        "$(call c edit '{"path":"./f","old_text":"1","new_text":"2"}')" "$(call d write '{"path":"g","content":""}')")
    filter "${calls[@]}"
    passed 'a c'
    run -0 agent-hook --allow-tool bash < <(call a bash '{"command":"rm x"}')
    [[ $output == *"refused this for good"* && -z $(ls -A) ]]

    mkdir sub; cd sub
    filter "${calls[@]}"
    passed ''
    ln -s "$WORK" "$SCRATCH/link"; cd "$SCRATCH/link"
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
    await question; answer allow true
    await question
    holds '.[0] | .call_id == "b" and (.always | test("exactly these arguments"))'
}

@test "a damaged store of answers refuses, and says how to mend it" {
    config 'permission_mode: ask'
    stage
    send "$(call a bash '{"command":"make"}')"
    await question; answer allow true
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

# commands COMMAND...: runs a call to bash for each through agent-hook. Their ids count from 0.
commands() {
    run -0 agent-hook < <(jq -nc '$ARGS.positional | to_entries[]
        | {type: "tool_call", id: "\(.key)", name: "bash", input: {command: .value}}' --args -- "$@")
}
all_are() { holds "length > 0 and all(.type == \"$1\")"; }

@test "path rules match as git's globs do, with braces" {
    config 'permission_mode: ask' 'permissions:' "  allow: [{tool: write, path: 'src/*.c'}]" \
        "  deny: [{tool: read, path: ['secrets/**/*.key', '*.{pem,crt}', '.env*', '!.env.example', /top, '{a,b/c}/x']}]"
    for path in secrets/a.key secrets/a/b/c.key c.pem d/c.crt .env.local d/.env top a/x b/c/x/y; do
        filter "$(call a read "{\"path\":\"$path\"}")" "$(call b grep "{\"path\":\"$path\"}")" "$(call c edit "{\"path\":\"$path\"}")"
        holds 'length == 3 and all(.content | test("permissions.deny"))'
    done
    filter "$(call a write '{"path":"src/x.c"}')" "$(call b write '{"path":"src/a/b/x.c"}')" "$(call c read '{"path":".env.example"}')" \
        "$(call d read '{"path":"d/secrets/a.key"}')" "$(call e read '{"path":"d/top"}')"
    passed 'a c d e'
    holds '.[1].details.needs == "--allow-tool write"'
    echo "permissions: {deny: [{tool: read, path: '*.{pem'}]}" >"$CONFIG/config.yaml"
    run -2 agent-hook list
    [[ $output == *"with no '}'"* ]]
}

# shellcheck disable=SC2016 # the commands are not for this shell
@test "the manual's guards hold against the ordinary spellings of a push" {
    pushes=('git push' 'git -C . push' 'git  push origin main' 'git -c a=b --no-pager push' '/usr/bin/git "push"'
        'cd x&&git push' 'A=1 env -i git push' 'sudo -u me timeout 5 git push' "bash -lc 'make; git push'" $'git \\\n\tpush'
        'echo "$(git push)"' 'echo `git push`' 'if x; then (git push) 2>&1; fi' $'sh <<E\ngit push\nE' 'eval git push'
        'git --git-dir=.git push' 'echo a | xargs git push' '>log git push' $'cat <<E\nit\'s\nE\ngit push' $'# it\'s\ngit push')
    others=('git commit -m push' 'git stash push' 'echo git push' 'git log # git push' 'git pull'
        $'git commit -m "$(cat <<\'E\'\ngit push (soon\nE\n)"' 'grep "git push" x' 'command -v git')
    sed -n '/^hooks:/,/printf/p' "$ROOT/man/agent-hook.1.scd" >hook.yaml
    sed -n '/^hooks:/,/guard.sh/p' "$ROOT/man/agent-config.5.scd" >script.yaml
    sed -n '/^permissions:/,/reason:/p' "$ROOT/man/agent-hook.1.scd" >rule.yaml
    printf '#!/bin/sh\nexit 2\n' >"$CONFIG/guard.sh"; chmod +x "$CONFIG/guard.sh"
    for guard in hook script rule; do
        cp $guard.yaml "$CONFIG/config.yaml"
        commands "${pushes[@]}"
        all_are tool_result
        commands "${others[@]}"
        all_are tool_call
    done
    commands 'rm -fr x' 'rm x -f -r' 'find . -exec rm -rfv {} +'
    all_are tool_result
    commands 'rm -f x'
    all_are tool_call

    echo "hooks: {tool_execution_start: [{matcher: bash, command: $ROOT/examples/hooks/no-force-push}]}" >"$CONFIG/config.yaml"
    commands 'git -C . push -f' 'git push origin "+main"' $'git push \\\n--force' $'git\tpush\t-uf' 'git push --mirror'
    all_are tool_result
}

# shellcheck disable=SC2016
@test "rules that allow must between them spell every command of a line" {
    config 'permission_mode: ask' "permissions: {allow: [{tool: bash, command: ['ls *', make]}, {tool: bash, command: 'git diff *'}]}"
    commands ls 'ls -a "a; b"' 'make && git diff | ls' 'timeout 5 make 2>&1 >/dev/null' 'ls $(git diff)'
    all_are tool_call
    commands lsof 'make install' 'ls; rm x' 'ls & rm x' 'ls "$(rm x)"' 'ls `rm x`' 'ls <(rm x)' 'ls >x' 'ls >&x' \
        'PATH=. ls' ./ls $'ls <<E\n$(rm x)\nE' $'ls\nrm x' '' 'ls "${x:-$(rm x)}"' "ls \$'\\''; rm x"
    all_are tool_result
}

@test "a rule can name the host of a fetch" {
    config "permissions: {deny: [{tool: fetch, host: ['*.example.com']}]}"
    filter "$(call a fetch '{"url":"https://A.Example.com.:8/x"}')" "$(call b fetch '{"url":"https://example.org/a.example.com"}')"
    passed b
}

@test "rules and hooks meet each change of a patch or a list of edits as a plain call" {
    patch() { call "$1" apply_patch "{\"input\":\"*** Begin Patch\\n*** Update File: a\\n-1\\n+2\\n$2\\n*** End Patch\"}"; }
    config "permissions: {deny: [{tool: '*', path: '*.lock'}], ask: [{tool: write}]}" 'hooks:' \
        "  tool_execution_start: [{matcher: edit, when: '.arguments.new_text | test(\"TODO\")', command: 'exit 2'}]" \
        "  tool_execution_end: [{matcher: 'edit|write', command: 'jq -r .arguments.tool_input.path >>$SCRATCH/ended'}]"
    filter "$(patch fine '*** Update File: b\n+x')" "$(patch locked '*** Update File: b.lock\n+x')" \
        "$(patch moved '*** Update File: b\n*** Move to: b.lock')" "$(patch todo '*** Update File: b\n+TODO')" \
        "$(call list MultiEdit '{"path":"a","edits":[{"old_string":"1","new_string":"2"},{"old_string":"3","new_string":"TODO"}]}')"
    passed fine
    echo 1 | tee a >b
    run -0 agent-hook < <(head -n1 <<<"$output" | agent-tool)
    holds '.[0].is_error == false'
    [[ $(<"$SCRATCH/ended") == $'a\nb' ]]

    stage
    send "$(patch asks '*** Add File: c\n+new')"
    await question
    holds '.[0] | .title == "Change a and other files?" and (.always | test("exactly these"))
        and (.detail | test("-1\n\\+2\n--- a/c.*\\+new"; "p"))'
}

@test "they meet a patch within a longer command too, in the folder that it moves to" {
    within() { call "$1" bash "{\"command\":\"cd '$1'; apply_patch <<E && $2\\n*** Begin Patch\\n*** Update File: f\\n+x\\n*** End Patch\\nE\"}"; }
    config "permissions: {deny: [{tool: edit, path: 'closed/**'}, {tool: bash, command: 'git push'}]}"
    filter "$(within open make)" "$(within closed make)" "$(within pushes 'git push')"
    passed open
}
