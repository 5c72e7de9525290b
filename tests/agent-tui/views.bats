#!/usr/bin/env bats
load ../support/common
load ../agent-serve/helpers
load screen

@test "the full-screen view has panels, scrolls by key and wheel, and stays usable at 60 columns" {
    config 'context_window: 100000'
    model chat "$(calls todo '{"op":"set","tasks":["First step","Second step"]}' \
        todo '{"op":"update","index":2,"status":"in_progress"}')" \
        "$(seq -f 'Line %g.' 60 | jq -Rsc '{text: ., calls: [{name: "bash", input: {command: "seq -f out%g. 9"}}]}')" \
        '{"text":"the end","times":-1}'
    terminal 100 28
    start --fullscreen
    ask go
    sees 'the end' '│ model   scripted' '│ ▸ Second step' '0% of 100k' '3 earlier lines' 'todos open'
    [[ $(screen) == *'│ ▸ Second step'*'│ ○ First step'* ]]
    is '#{alternate_on}#{mouse_any_flag}' 11
    press C-o
    sees out1.
    press C-o
    eventually lacks out1.
    types $'\e[<0;5;'"$(screen | grep -n '✓ bash' | cut -d: -f1)M"
    sees out1.
    press PageUp PageUp
    sees 'more below' 'Line 40.'
    press C-Home
    sees '┃ go'
    types $'\e[<65;5;5M'
    eventually lacks '┃ go'
    press PageDown C-End C-l
    sees 'the end'
    tm resize-window -x 60 -y 20
    eventually lacks 'model   scripted'
    sees 'the end' '▸ Second step 0/2' scripted
    enter '/mouse off'
    eventually is '#{mouse_any_flag}' 0
    press C-d
    restored

    config 'max_visible_items: 2'
    enter 'export NO_COLOR=1'
    start --fullscreen -c
    sees 'the end'
    press C-Home
    sees 'earlier messages not shown'
    [[ $(screen -e) != *$'\e[3'[0-8]* ]]
}

@test "the plain view writes no control sequence, and takes commands, choices and answers as lines" {
    model chat '{"thinking":"Hmm.","calls":[{"name":"bash","input":{"command":"printf \"\\033[1mbold\""}}]}' \
        "$(says 'It is **done**.')"
    run -0 agent-tui --plain --configure '{"flags":{"permission_mode":"ask"}}' \
        <<<$'do it\nwhat?\nyes\n/themes\n3\n/quit'
    [[ $output == 'Created session '*'/help'*'You: do it'*'[thinking] Hmm.'*'[tool: bash] printf'* ]]
    [[ $output == *'Allow? (yes, no'*'Allow? ('*$'[tool result: bash success=True]\nbold\nIt is **done**.\n'* ]]
    [[ $output == *'3. light'*'The theme is light'*'Resume with: agent --resume'* && $output != *$'\e'* ]]

    terminal 80 24
    enter 'TERM=dumb agent -c --no-events --hide-thinking'
    sees 'You: do it' $'It is **done**.\nYou:'
    lacks '[tool'
    lacks Hmm
    press C-c
    restored
}

@test "as a filter it shows stored sessions and live events, subagents too, and names a bad line" {
    model chat "$(calls spawn_agent '{"task":"count files","briefing":"be quick","profile_id":"explore"}')" \
        "$(calls ls '{"path":"."}')" "$(says 'none at all')" "$(says 'There are **none**.')"
    agent -p -n --output ndjson 'how many?' >events
    run -0 env -u TERM agent-tui <events
    [[ $output == *'┃ how many?'*'↘ subagent · explore'*'count files'*'be quick'*'│ ✓ ls .'* ]]
    [[ $output == *'↙ subagent · explore ✓'*'none at all'*'  There are none.'*⏱* && $output != *$'\e'* ]]
    run -0 agent-tui --plain <events
    [[ $output == *$'\n    [tool: ls] .'*'[tool result: spawn_agent success=True]'* ]]
    run -1 agent-tui <<<$'junk\n{"type":"user","text":"still shown"}'
    [[ $output == *'line 1'*'still shown'* ]]

    terminal 80 24
    enter 'agent-session show | agent-tui'
    sees '┃ how many?' 'There are none.'
    restored
    [[ $(screen -e) == *$'\e[1mnone'* ]]
}

@test "a lost connection is shown, and a long question scrolls and is denied by Esc" {
    mkfifo events
    # Stands in for the supervisor: it passes on what the test writes, and keeps what it is sent.
    copy_programs . agent-tui
    printf '#!/bin/sh\ncat events &\ngrep -m1 answer >heard\n' >bin/agent-loop; chmod +x bin/*
    terminal 80 24
    enter bin/agent-tui
    exec 8>events
    echo '{"type":"connection","state":"reconnecting"}' >&8
    sees 'reconnecting…'
    echo '{"type":"connection","state":"connected"}' >&8
    sees connected
    edits half h a l f
    jq -nc '{type: "question", id: "q", title: "Run?", detail: ([range(50) | "row \(.)."] | join("\n"))}' >&8
    sees 'tab to answer' '› half'
    press Tab
    sees 'Allow once' 'row 0.' 'of 50'
    lacks Always
    press PageDown PageDown PageDown
    sees 'row 49.'
    press Escape
    eventually test -s heard
    holds '. == [{type: "answer", id: "q", decision: "deny"}]' heard
    exec 8>&-
}

@test "with --server the session is the server's, and a terminal of any size will do" {
    model chat "$(calls bash '{"command":"seq 9"}')" '{"text":"| a | b |\n|-|-|\n| 漢 | far |","times":-1}'
    serve
    start --server "$URL"
    ask hello
    sees '✓ bash' '漢  far' connected
    enter '/export far.md'
    sees Wrote
    agent-session export --format markdown | cmp - far.md
    press C-d
    restored
    for view in --inline --fullscreen; do
        start "$view" hello
        sees ⏱
        for size in 3x2 12x5 80x1 80x24; do
            tm resize-window -x "${size%x*}" -y "${size#*x}"
            press C-p C-c C-o / C-u
        done
        types fine
        sees "› fine"
        press C-c C-c
        restored
    done
}
