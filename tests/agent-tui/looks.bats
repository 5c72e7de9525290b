#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load screen

# drawn_with TEXT...: the screen, with its styles, has them all.
drawn_with() {
    local text now
    now=$(screen -e -N)
    for text; do [[ $now == *"$text"* ]] || return 1; done
}

@test "a diff has colours, tints and marked words; reads are one row, and a new file is a few" {
    printf 'int a = 1;\nreturn a + old;\n' >a.c; echo b >b.c
    model chat "$(calls read '{"path":"a.c"}' grep '{"pattern":"old"}' read '{"path":"nowhere"}')" \
        "$(calls read '{"path":"b.c"}' edit '{"path":"a.c","old_text":"old","new_text":"fresh"}')" \
        "$(calls write "$(seq -f 'row%g.' 40 | jq -Rsc '{path: "new.txt", content: .}')")" "$(says finished)"
    terminal 80 40
    enter 'export COLORFGBG="15;0"'
    start go
    sees ⏱ $'\n✓ read a.c, b.c · grep old\n✗ read nowhere' 'write new.txt · new, 40 lines' row5. '35 more lines'
    lacks row6.
    drawn_with $'\e[35mreturn' $'\e[48;5;52m' $'\e[48;5;88mold\e[48;5;52m;' $'\e[48;5;28mfresh\e[48;5;22m;'
    press C-o C-o C-o
    sees '│ a.c:2:return a + old;'
    press C-d
    restored

    start -c --fullscreen --theme mono
    sees '│ Changed +41 -1' '│ new.txt' '│ a.c'
    press C-Home
    eventually drawn_with $'\e[4mfresh'
    run ! drawn_with '48;5'
}

@test "a write that is still streaming shows the file's name and a count" {
    model chat "$(calls write "$(seq -f 'line %g of many' 600 | jq -Rsc '{path: "big.c", content: .}')" |
        jq -c --arg until "$WORK/open" '. + {hold: 3, $until}')" "$(says finished)"
    start go
    sees 'Writing big.c · 30'
    touch open
    sees ⏱ 'new, 600 lines'
    lacks Writing
}

@test "the todo list is one card, which is updated in place and written once" {
    mkfifo gate
    model chat "$(calls todo '{"op":"set","tasks":["First step","Second step"]}' bash '{"command":"cat gate"}')" \
        "$(calls todo '{"op":"update","index":1,"status":"done","validation":"seen"}' bash '{"command":"cat ./gate"}')" \
        '{"text":"finished","times":2}'
    start go
    sees 'Todos 0/2' '○ First step'
    echo >gate
    sees 'Todos 1/2' '✓ First step' ./gate
    echo >gate
    sees ⏱ '○ Second step'
    shown_times 1 Todos
    shown_times 1 'First step'
}

@test "code is copied from the screen as it was written, and a table follows a narrowed window" {
    code="if (x) {"$'\n'"    call($(seq -s ', ' 50));"$'\n\n}'
    model chat "$(says $'1. Do this:\n   ```c\n'"   ${code//$'\n'/$'\n'   }"$'\n   ```\n\n```make\nall:\n\tcc x.c\n```')" \
        "$(says $'| Name | What it does |\n|---|---|\n| one | a description that takes up most of the row, and more |\n\nAfter.')"
    terminal 80 40
    tm pipe-pane "cat >$SCRATCH/bytes"
    start
    ask code
    [[ $(screen -J | sed 's/ *$//') == *$'\n'"$code"$'\n'* ]]
    eventually grep -q $'\t.*cc x.c' "$SCRATCH/bytes"
    [[ $(agent-session show | agent-tui) == *$'\n'"$code"$'\n'* ]]
    enter '/copy code'
    sees clipboard
    [[ $(tm show-buffer) == $'all:\n\tcc x.c' ]]
    ask table
    tm resize-window -x 40 -y 40
    sees $'  one   a description that takes up most\n        of the row, and more\n\n  After.'
    shown_times 1 'What it does'
    shown_times 1 '┃ table'
}

@test "the footer is one row that keeps the mode, the sandbox and the cost, and a question's hint is no option" {
    config 'context_window: 100000'
    model anthropic "$(calls bash '{"command":"true"}')" '{"text":"ok","usage":{"input":12000,"output":3400}}'
    terminal 56 24
    start --model claude-sonnet-4-5 --permission-mode ask go
    sees $'  t  Deny, and say what to do instead\n── a letter chooses, then enter · esc denies ──'
    press y Enter
    sees ⏱
    [[ $(screen | grep . | tail -2) == ──*$'──\n  asks first · sandboxed '*' $0.087 · 15% of 100k' ]]
    tm resize-window -x 24 -y 24
    sees $'\n  asks first · sandboxed'
}
