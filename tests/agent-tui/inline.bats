#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load screen

@test "a task shows its cards, its diff and its figures, and leaving says how to resume" {
    git init -qb topic .
    printf 'one\ntwo\n' >notes.txt
    config 'context_window: 100000'
    model anthropic \
        "$(calls bash '{"command":"seq 10; printf \"\\033[?10\"; sleep 0.05; printf \"49hafter\"; exit 2"}')" \
        "$(calls edit '{"path":"notes.txt","old_text":"two","new_text":"2"}')" \
        '{"status":500,"body":"oops","headers":{"retry-after":"0"}}' \
        '{"thinking":"Pondering.","text":"# Done\n\n| a | b |\n|---|--:|\n| x | 10 |\n\n```c\nreturn 1;\n```","usage":{"input":1200,"output":340,"cache_read":71000}}'
    terminal 100 50
    start
    ask 'do it'
    sees '┃ do it' '✗ bash seq 10' 'exit 2' 'earlier lines' '│ after' '✓ edit notes.txt · +1 -1' \
        '2 - two' '2 + 2' '↻ Retrying' Pondering. '  Done' 'x   10' $'\nreturn 1;' \
        'auto · sandboxed · scripted · work (topic)' '↑1.2k' 'cache 71k' '73% of 100k'
    is '#{alternate_on}' 0
    [[ $(screen -e) == *$'\e[38;5;176m'*return* && $(screen -e | grep sandboxed) == *$'\e[33m'*73%* ]]
    press C-c
    restored
    shows "Resume with: agent --resume $(agent-session list --output ndjson | jq -r .id)"
    lacks sandboxed
}

@test "a long reply goes to the scrollback once, and showing an earlier result erases nothing" {
    model chat "$(calls bash '{"command":"seq -f out%g. 30"}' bash '{"command":"echo later"}')" \
        "$(seq -f 'Paragraph %g.' 80 | sed G | jq -Rsc '{text: ., pieces: 200}')"
    terminal 80 24
    tm pipe-pane "cat >$SCRATCH/bytes"
    enter 'echo "before-$((1 + 1))"; agent'
    sees '›'
    ask go
    [[ $(times_shown out1.) == 0 ]]
    press C-o C-o
    sees '│ out30.'
    [[ $(scrollback | grep -o 'Paragraph.*') == "$(seq -f 'Paragraph %g.' 80)" ]]
    [[ $(times_shown out1.) == 1 && $(times_shown before-2) == 1 && $(times_shown '›') == 1 ]]
    run ! grep -qE $'\e''\[([23]J|H)' "$SCRATCH/bytes"
}

@test "typing during a reply steers it, a tool's output is live, and Esc and Ctrl+C stop" {
    mkfifo gate
    model chat "$(calls bash '{"command":"echo so-$((1+1)); cat gate"}')" "$(says steered)" \
        '{"text":"half a reply","hang":3,"times":2}'
    start
    enter go
    sees '● bash' '│ so-2' Running
    enter /undo
    sees '/undo cannot be used during a run'
    enter 'and that'
    sees 'next: and that'
    edits 'and that' Up
    eventually lacks next:
    press C-w
    enter this
    sees 'next: and this'
    echo >gate
    sees '┃ and this' steered ⏱
    [[ $(last_said) == 'and this' && $(<"$REQUESTS") != *'and that'* ]]
    enter again
    sees half Answering
    enter /model
    sees 'The list is on its way'
    press C-c
    press Escape
    sees 'Stopped after'
    enter 'once more'
    sees Answering
    press C-c
    eventually runs_ended 3
}

@test "a question shows the exact command or diff, and the call waits for its answer" {
    echo old >file
    model chat "$(calls bash '{"command":"touch ran # \u001b]hidden\u0007"}')" \
        "$(calls edit '{"path":"file","old_text":"old","new_text":"new"}')" \
        "$(calls bash '{"command":"touch twice"}')" "$(calls bash '{"command":"touch twice"}')" \
        "$(says finished)"
    start --permission-mode ask
    enter go
    sees 'Allow once' '│ touch ran # ^[]hidden^G'
    press n Enter
    sees '1 - old' '1 + new' 'Allow once'
    [[ ! -e ran && $(<file) == old ]]
    press Down Enter
    sees '│ touch twice' 'Always allow'
    press a Enter
    sees finished
    [[ $(<file) == new && -e twice ]]
}

@test "keys that were meant for a message never answer a question, and are not lost" {
    model chat "$(calls bash '{"command":"touch ran"}' |
        jq -c --arg until "$WORK/open" '. + {text: "Wait.", match: "go", times: -1, hold: 3, $until}')" \
        '{"text":"finished","times":-1}'
    start --permission-mode ask go
    sees Wait.
    types 'and '
    sees '› and'
    touch open
    sees '│ touch ran' 'tab to answer'
    edits 'and y' y
    press Enter Enter
    sees 'Allow once'
    press Enter y
    sees '→ y'
    types 'ou may not'
    sees 'next: and y' '› you may not' 'tab to answer'
    press Tab n Enter
    sees finished '› you may not'
    press C-u C-d
    restored

    rm open
    enter 'clear; agent --raw --permission-mode ask go'
    sees Wait.
    types yes
    sees yes
    touch open
    sees 'Allow? ('
    press Enter
    eventually shown_times 2 'Allow? ('
    enter 'leave it be'
    eventually shown_times 3 'Allow? ('
    enter no
    sees finished
    [[ ! -e ran && $(<"$REQUESTS") == *'and y'*yes*'leave it be'* ]]
}

@test "the terminal is restored after suspension, a signal, and the death of a stage" {
    model chat '{"text":"ok","times":-1}'
    start
    ask hello
    types draft
    sees '› draft'
    press C-z
    restored
    tm resize-window -x 50 -y 20
    enter fg
    sees '› draft' $'\n'"$(printf '─%.0s' {1..50})"$'\n'
    tm resize-window -x 30 -y 20
    edits 'draft!' !
    eventually shown_times 2 ──
    [[ $(times_shown '› draft') == 1 && $(times_shown '┃ hello') == 1 ]]
    tm resize-window -x 80 -y 24
    kill -KILL "$(pgrep -x -P "$(loop_pid)" agent-stream)"
    ask ''
    loop=$(loop_pid)
    kill -TERM "$(tui_pid)"
    restored
    gone "$loop"

    enter 'export SSH_CONNECTION=set; ulimit -c 0'
    start
    types $'\x04\e[99;5u' # a key in our encoding, still on its way as we leave
    restored
    lacks '99;5u'

    start --fullscreen
    kill -ABRT "$(tui_pid)"
    restored

    start --fullscreen
    eventually loop_pid # the first paint comes before it
    kill -KILL "$(loop_pid)"
    restored
    shows 'the supervisor was ended by signal 9'
}

@test "a run outlasts /detach and a lost terminal, and attach and send reach it" {
    skip_leak_check
    mkfifo gate
    model chat "$(calls bash '{"command":"echo so-$((1+1)); cat gate"}')" "$(says 'all done')"
    start --session-id live go
    sees '│ so-2'
    loop=$(loop_pid)
    enter /detach
    restored
    shows 'agent attach live'
    start attach
    sees '┃ go' '● bash' '│ so-2'
    echo 'from a pipe' | agent send live
    sees 'next:'
    tm kill-server
    echo >gate
    eventually gone "$loop"
    [[ $(agent-session show live) == *'from a pipe'*'all done'* ]]
}

@test "two subagents at once each keep their own card, live and finished, in both screen views" {
    mkfifo gate
    model chat "$(calls spawn_agent '{"task":"first job"}' spawn_agent '{"task":"second job"}' |
        jq -c '. + {match: "split", times: -1}')" \
        '{"match":"first job","times":-1,"calls":[{"name":"bash","input":{"command":"cat gate"}}]}' \
        '{"match":"second job","times":-1,"text":"two found"}' \
        '{"match":"opened","times":-1,"text":"one found"}' '{"match":"found","times":-1,"text":"joined"}'
    terminal 80 30
    for view in --inline --fullscreen; do
        start "$view" split
        sees '↘ subagent · default' '│ ● bash cat gate' 'two found' Delegating
        echo opened >gate
        sees joined
        [[ $(screen) == *'first job'*'✓ bash'*'↙ subagent'*'one found'*'second job'*'two found'* ]]
        press C-d
        restored
    done
}
