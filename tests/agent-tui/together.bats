#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load ../agent-stream/helpers
load ../agent-serve/helpers
load screen

@test "a paste keeps its tabs, a long one is folded, and a dropped image and some lines are attached" {
    model chat '{"text":"ok","times":-1}'
    printf 'all:\n\tcc x.c' >short
    { echo '!touch ran'; seq -f 'row %g.' 399; } >long
    printf 'one\ntwo\nthree\nfour\n' >file
    cp "$BATS_TEST_DIRNAME/../../examples/demo/screenshot.png" 'a shot.png'
    start
    paste_file short
    sees $'› all:\n  →cc x.c'
    ask ''
    [[ $(last_said 2) == "$(<short)" ]]

    ask '![badge](url)'
    [[ $(last_said) == '![badge](url)' ]]

    paste_file long
    sees '› [paste 1: 400 lines]' 'tab unfolds'
    edits '' BSpace
    edits 'x[paste 1: 400 lines]' C-_ Left x
    press BSpace Right Tab
    sees '  row 399.'
    edits '[paste 1: 400 lines]' C-_
    ask ''
    [[ $(last_said 400) == " $(<long)" && ! -e ran ]]

    for dropped in "'$PWD/a shot.png' " "$PWD/a\\ shot.png" "file://$PWD/a%20shot.png"; do
        press C-u
        printf %s "$dropped" >dropped
        paste_file dropped
        sees '@"/'
    done
    ask 'and @file:2-3, @file#L4.'
    holds '.[-1].turns | any(.role == "image") and (map(.text // "") | add | test("\ntwo\nthree\n<.*2-3 of 4.*\nfour\n"; "p") and (test("\none\n") | not))' "$REQUESTS"
}

@test "the model sees a !command with its secrets masked, and nothing of a !!command" {
    model chat '{"text":"ok","times":-1}'
    start
    enter '!printf "DB_PASSWORD=%s\n" "$(echo decoy-4f9a8b7c6d5e | rev)" >.env; cat .env; exit 3'
    sees '│ DB_PASSWORD=e5d6' 'exit 3'
    enter '!!echo hidden-$((6 * 7))'
    sees '│ hidden-42' '· private'
    ask why
    [[ $(<"$REQUESTS") == *'cat .env'*'DB_PASSWORD=[secret:DB_PASSWORD]'*'exit code 3'* ]]
    run ! grep -rE 'e5d6c7|hidden' "$REQUESTS" "$(agent-session path)"
    holds 'length == 1' "$REQUESTS"
    lacks 'from shell'
}

@test "Tab queues a message for after the run, and jobs are listed and stopped" {
    mkfifo gate
    model chat "$(calls bash '{"command":"sleep 300 & echo $! >pid"}' bash '{"command":"cat gate"}')" \
        "$(says 'first done')" "$(says 'second done')"
    terminal 100 30
    start --fullscreen go
    sees '● bash cat gate' '1 job ' '│ ● sleep 300'
    types later
    sees 'tab queues'
    press Tab
    sees 'after the run: later'
    echo >gate
    sees 'second done'
    holds 'map(.turns[-1].role) == ["user", "result", "user"]' "$REQUESTS"
    enter /jobs
    sees '→ sleep 300' 1/1
    press Enter
    sees 'Stop it'
    press Enter
    eventually gone "$(<pid)"
    eventually lacks '1 job '
    enter /jobs
    sees 'No job is running'
}

@test "a message that steers too late still goes before one that was queued, which gets a run of its own" {
    model chat "{\"text\":\"still going\",\"hold\":2,\"until\":\"$SCRATCH/go\"}" '{"text":"ok","times":-1}'
    start go
    sees still
    types later
    sees 'tab queues'
    press Tab
    enter sooner
    sees 'after the run: later' 'next: sooner'
    touch "$SCRATCH/go"
    eventually runs_ended 3
    holds 'map(.turns[-1].text) == ["go", "sooner", "later"]' "$REQUESTS"
}

@test "/review goes to a subagent that can run git and change nothing, unless a template has that name" {
    git init -q .; echo old >file; git add file; echo new >file
    model chat "$(calls spawn_agent '{"task":"judge it","profile_id":"explore"}')" \
        "$(calls bash '{"command":"git diff; touch made"}')" "$(says 'one finding')" '{"text":"told","times":-1}'
    start --sandbox off /review main
    sees '┃ /review main' 'subagent · explore' told ⏱
    [[ $(<"$REQUESTS") == *'git diff BASE...TIP'*'+new'* && ! -e made ]]
    mkdir -p "$CONFIG/prompts"; echo 'My own way.' >"$CONFIG/prompts/review.md"
    press C-d
    restored
    start /review
    eventually grep -q 'My own way' "$REQUESTS"
}

@test "the connection is opened while the message is typed, and the request uses it" {
    model chat "$(says fine)"
    proxy
    export SSL_CERT_FILE=$WORK/ca.pem AGENT_BASE_URL=https://api.openai.com/v1
    config 'context_window: 9000'
    start
    types /session
    sees '% of 9.0k' '› /session'
    [[ ! -s tunnels ]]
    press C-u h
    eventually test -s tunnels
    ask i
    holds 'map(.connection) == [1]' "$REQUESTS"
}

@test "with vi_keys, Esc leads to vi's commands" {
    model chat '{"text":"ok","times":-1}'
    config 'vi_keys: true'
    start
    types 'one two three'
    press Escape
    sees 'vi commands'
    edits 'one three' b b d w
    edits 'one four' c w f o u r
    edits 'four four' Escape 0 .
    edits 'one four' u
    ask ''
    [[ $(last_said) == 'one four' ]]
    edits k k
    edits 'one four' Escape k
}

@test "sessions are found by name, by a picker and after a rename; a missing one ends the program" {
    mkdir old; cd old
    model chat "$(says 'the reply')" '{"text":"ok","times":-1}'
    agent -pn --session-id first --name parser hello
    [[ $(agent --complete --resume '') == $'first\nparser' ]]
    terminal 80 24
    for words in --resume resume; do
        start "$words"
        sees Sessions '→ parser'
        press Enter
        sees 'the reply' '· parser'
        press C-d
        restored
    done
    enter 'clear; agent --fullscreen --resume nowhere; echo "status $?"'
    sees "no session 'nowhere'" 'status 1'
    start resume Parser
    sees 'the reply'
    enter '/name Big fix'
    sees '· Big fix'
    echo 'from a pipe' | agent send 'big fix'
    sees '┃ from a pipe' ⏱
    press C-d
    restored
    [[ $(agent-session path 'Big fix') == */first.jsonl ]]

    mv "$WORK/old" "$WORK/new"
    cd "$WORK/new"
    run -0 agent -pnc hello
    [[ $output == *"once $WORK/old"*"'agent --resume first'"* ]]
}

@test "what was meant as a command is run or refused, and never sent to the model" {
    model chat '{"text":"The gist.","times":-1}'
    for case in 'mcp list:agent-mcp list' 'docter:agent doctor' 'resume:agent-session list' \
        '-p /compcat:nearest is /compact' '-p /undo:agent undo' '-p /hotkeys:terminal interface' \
        '-p /cost:use /session' 'plugin list:agent-plugin' 'update:whatever installed' '--add-dir x:--allow-write'; do
        # shellcheck disable=SC2086
        run -2 agent -n ${case%%:*}
        [[ $output == *"${case#*:}"* ]]
    done
    run -2 agent -n exec 'fix the tests'
    [[ ! -s $REQUESTS ]]
    run -0 agent -n resume the work
    run -0 agent -pnc '/tmp is full'
    config 'context_window: 16000'
    seq -s ' ' 1500 >long
    for _ in 1 2 3; do agent -pnc @long; done
    run -0 agent -pnc --output json /compact
    holds '.[0].subtype == "success"'
    agent-session show | grep -q '"reason":"manual"'
    start /compcat
    sees 'nearest is /compact' '› /compcat'
    press C-c
    sees 'Ask for anything'
    enter /approvals
    sees 'use /permissions'
    run ! grep -q /compc "$REQUESTS"
    run ! grep -q /compact "$REQUESTS"
}

@test "commands are run or refused under --server too, and attach takes a name" {
    mkdir -p "$CONFIG/prompts"
    echo 'My own way.' >"$CONFIG/prompts/mine.md"
    mkfifo gate
    model chat "$(says 'as asked')" "$(says 'as asked')" "$(calls bash '{"command":"cat gate"}')" "$(says through)"
    serve
    run -0 timeout 20 agent -pn --server "$URL" /mine
    run -2 timeout 20 agent -pn --server "$URL" /mien
    start --server "$URL" /mine
    sees 'as asked' ⏱
    holds 'map(.turns[0].text | test("My own way")) == [true, true]' "$REQUESTS"
    press C-d
    restored

    start --name waiter go
    sees '● bash'
    enter /detach
    restored
    start attach waiter
    sees '● bash cat gate'
    echo >gate
    sees through
}

@test "from a subfolder the project's skills and servers are there, and /mcp says how each stands" {
    model chat
    terminal 100 30
    start /mcp
    sees 'No MCP server is set'
    press C-c
    restored
    git init -q .; mkdir -p src .agent/skills/tidy
    printf -- '---\nname: tidy\ndescription: Tidies up\n---\nSweep.\n' >.agent/skills/tidy/SKILL.md
    printf '%s\n' 'mcp:' '  own: {command: agent-mcp, args: [serve]}' '  broken: {command: "false"}' >.agent/config.yaml
    enter 'cd src'
    start --approve /mcp
    sees "MCP server 'own': connected" "'broken'"
    enter /skills
    sees 'Tidies up'
    [[ ! -s $REQUESTS ]]
}
