#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load screen

@test "the editor moves, kills, yanks and undoes as Emacs does, by whole graphemes" {
    model chat
    start
    types 'one two three'
    edits 'one two Xthree' M-b X
    edits 'Yone two Xthree' C-a Y
    edits 'Yone! two Xthree' M-f !
    edits 'Yone!' C-k
    edits ' two XthreeYone!' Home C-y
    edits ' two' End C-w BSpace
    edits ' to' Left C-b DC
    edits ' t' C-d
    edits ' t' C-u C-y
    edits 'bc' C-u a Space b c C-a M-d C-d
    edits 'b-c' C-f - Right
    edits 'b-' M-BSpace
    edits 'b-1 x2y' 1 Space y C-Left x C-Right C-b 2 C-e z C-h
    press C-c
    types 'alpha beta gamma'
    edits 'alpha beta' C-_
    edits 'alpha' C-_
    press C-u
    types 'a👨‍👩‍👧é漢'
    edits 'a' BSpace BSpace BSpace

    # The real cursor is where the next character goes, after a wide one that was folded too.
    types "$(printf 'x%.0s' {1..75})漢"
    sees $'\n  漢'
    eventually is '#{cursor_x}' 4
    press C-u C-p
    types 漢
    sees Commands 'No match'
    eventually is '#{cursor_x}#{cursor_flag}' 41
}

@test "every newline key works, a paste is one literal insert, and the model gets all of it" {
    model chat '{"text":"ok","times":-1}'
    start
    press a C-j b M-Enter c
    types $'\e[13;2ud\e[27;2;13~e\\\rf'
    sees $'› a\n  b\n  c\n  d\n  e\n  f'
    press Up Up Up Z
    sees '  cZ'
    ask ''
    [[ $(last_said 6) == $'a\nb\ncZ\nd\ne\nf' ]]

    printf 'x:3F\r\n\ty\e[31m/quit\r' >pasted
    paste_file pasted
    sees '› x:3F' '  →y/quit'
    edits '' C-_
    head -c 300000 /dev/zero | tr '\0' w >huge
    paste_file huge
    sees '[paste 1: 300k bytes]'
    press Tab
    sees 'more bytes ──'
    ask ''
    [[ $(last_said) == "$(<huge)" ]]
    shows '300k bytes in all'
}

@test "history outlasts the session, and is searched; \$EDITOR, !commands and @paths work" {
    model chat '{"text":"ok","times":-1}'
    mkdir -p src/deep; echo 'the needle' >src/deep/haystack.c; touch src/other.c
    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "$(cat "$1") and more" >"$1"\n' >"$SCRATCH/editor"
    EDITOR="sh $SCRATCH/editor" start first words
    eventually runs_ended 1
    ask second
    ask third
    ask third
    press C-d
    restored
    start
    types draft
    edits third Up Up
    edits second Up
    edits draft Down C-n
    press C-u C-r s e c
    sees History '→ second'
    edits second Enter
    edits 'second and more' C-g
    edits 'second and more and more' C-x C-e

    press C-u
    enter '!!echo local-$((6 * 7)); exit 3'
    sees '│ local-42' 'exit 3'
    enter '!!echo begun; sleep 60'
    sees '│ begun'
    press Escape
    sees 'exit 130'
    types 'see @hystk'
    sees '→ src/deep/haystack.c'
    edits 'see @src/deep/haystack.c' Tab
    ask ''
    [[ $(last_said 9) == *'the needle'* && $(<"$REQUESTS") != *local-42* ]]
}

@test "keys are rebound in the config and in the picker, and a wrong name is told" {
    model chat
    config 'keybindings:' '  open_settings: Ctrl+X s' '  newline_in_inptu: f2'
    start
    sees "no action 'newline_in_inptu'" "'newline_in_input'"
    press C-x s
    sees Settings
    press C-c
    enter '/keybindings yank'
    sees '→ yank'
    press Enter
    sees 'The key for yank'
    press F5
    sees 'yank is on f5'
    edits abab a b C-u C-y F5 F5
    grep -q 'yank:.*f5' "$CONFIG/config.yaml"
    press C-u
    enter /hotkeys
    eventually was_shown 'ctrl+x s'
    press C-x q
    restored
}
