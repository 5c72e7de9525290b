#!/usr/bin/env bats
load ../support/common
load screen

# output TCOOFF|TCOON: stalls the terminal, as a dead connection does, or lets it go on.
output() {
    python3 -IS -c "import os, termios as t; t.tcflow(os.open('$TTY', os.O_RDWR | os.O_NOCTTY), t.$1)"
}
stored() { agent-session show | grep -q "$1"; }

@test "a run goes on while the terminal is stalled, and a signal still ends it with the draft kept" {
    mkfifo gate
    model chat "$(calls bash '{"command":"echo so-far; cat gate"}')" \
        "$(seq -f 'Paragraph %g.' 50000 | sed G | jq -Rsc '{text: ., pieces: 100}')"
    start go
    TTY=$(state '#{pane_tty}')
    types draft
    sees '│ so-far' '› draft'
    output TCOOFF
    echo >gate
    eventually stored 'Paragraph 50000'
    output TCOON
    sees 'Paragraph 50000.' ⏱ '› draft'

    output TCOOFF
    types ' two'$'\f'
    tui=$(tui_pid)
    kill -TERM "$tui"
    eventually gone "$tui"
    [[ $(stty -a -F "$TTY") == *' icanon'* && $(jq -r '.entries[-1]' "$STATE/history.json") == draft* ]]
    output TCOON
}

@test "unsent text outlasts the supervisor and the terminal: in the history, a file, or on the screen" {
    skip_leak_check
    model chat '{"text":"ok","times":-1}'
    start
    ask hello
    edits short s h o r t
    kill -KILL "$(loop_pid)"
    restored
    shows 'Up brings it back' 'Resume with' 'ended by signal 9'

    start --no-session
    edits short Up
    edits shorter e r
    press C-x q
    restored
    shows $'What you had typed:\nshorter'

    # A history that cannot be written is told of once, and stops nothing.
    rm "$STATE/history.json"; mkdir "$STATE/history.json"
    start
    ask one
    ask two
    shown_times 1 'the history is not saved'
    edits kept k e p t
    edits two Up Up
    tui=$(tui_pid)
    tm kill-server
    eventually gone "$tui"
    [[ $(cat "$STATE"/draft-*.md) == kept ]]
}

@test "a paste past the limit is refused, one below it can be edited, and one without an end ends" {
    model chat
    start
    types before
    head -c 17000000 /dev/zero | tr '\0' w >huge
    paste_file huge
    sees 'the paste is past the limit of 16 MiB' '› before'
    truncate -s 2000000 huge
    paste_file huge
    types $'\t after'
    sees '↑ 2.0M more bytes' after
    press Home
    sees '› beforew' '↓ 2.0M more bytes'
    edits before C-_ C-_ C-_ C-_
    types $'\e[200~ cut off'
    # The key is part of the paste until it follows a silence.
    key_works() { sleep 1.2 && press C-a && sleep 0.1 && shows '› before cut off'; }
    eventually key_works
}

@test "a prompt that a hook may redact is recalled, and not saved in the history" {
    config hooks: "  input: ['echo ''{\"prompt\":\"redacted\"}''']"
    model chat "$(says ok)"
    start
    ask s3cret
    edits s3cret Up
    run -1 grep -r s3cret "$STATE"
}

@test "a supervisor that is killed in a call leaves no process, and gives back what was queued" {
    mkfifo gate
    model chat "$(calls bash '{"command":"echo $$ >pid; echo so-far; cat gate"}')"
    start --no-session go
    sees '│ so-far'
    enter 'and then this'
    sees 'next: and then this'
    loop=$(loop_pid)
    family="$(pgrep -P "$loop") $(<pid)"
    kill -KILL "$loop"
    restored
    shows '✗ bash' 'Not sent: and then this' 'ended by signal 9'
    for pid in $family; do eventually gone "$pid"; done
}

@test "a long session is resumed at its end, counted whole, and forked at its start" {
    model chat '{"text":"fresh","times":-1}'
    config 'context_window: 1000000'
    agent-session new long
    jq -nc 'range(1; 1001) | {type: "user", text: "ask \(.)."},
        {type: "assistant", content: [{type: "text", text: "reply \(.)."}], stop: "end"}' |
        agent-session append long >/dev/null
    start --fullscreen -c
    sees 'reply 1000.'
    enter /session
    sees '1000, after 1000 prompts'
    enter more
    sees fresh ⏱
    press C-Home
    sees '… 1804 earlier messages not shown' '┃ ask 903.'
    enter /fork
    enter 'ask 2.'
    sees 'left behind?'
    press Enter
    sees '┃ ask 1.' 'reply 1.' '› ask 2.'
    lacks earlier
}

@test "the wait for a busy provider is counted down, and ends with its run" {
    model chat '{"status":529,"headers":{"retry-after":"60"}}' '{"text":"late","hang":0}'
    start go
    sees 'Asking again in '
    press Escape
    sees Stopped
    enter again
    sees Working
}

@test "the footer names the fallback that has taken over, until another model is chosen" {
    model chat '{"status":429,"body":{"error":{"code":"insufficient_quota","message":"No money"}}}' \
        '{"text":"Standing in.","hold":1,"until":"'"$SCRATCH"'/go"}' "$(says Again.)" "$(says Third.)"
    footer_names() { [[ $(screen | grep sandboxed | tail -1) == *"$1"* ]]; }
    start --fallback spare go
    eventually footer_names spare
    touch "$SCRATCH/go"
    eventually runs_ended 1
    ask more
    footer_names spare
    enter '/model third'
    eventually footer_names third
    ask more
    footer_names third
    holds 'map(.body.model) == ["scripted", "spare", "spare", "third"]' "$REQUESTS"
}
