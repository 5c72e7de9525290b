#!/usr/bin/env bats
load ../support/common
load screen

@test "a lesser terminal gets ASCII signs, and a paste that it does not mark is still one text" {
    model chat '{"text":"*Très* 漢字 good","times":-1}'
    terminal 80 24
    tm pipe-pane "cat >$SCRATCH/bytes"
    enter 'TERM=linux agent'
    sees '> Ask for' -----
    types $'one\rtwo\r'
    sees $'> one\n  two\n'
    press Enter
    sees $'| one\n| two' 'Très 漢字 good' '~ 0'
    [[ $(screen -e) == *$'\e[4mTrès'* ]]
    press C-d
    restored
    run ! grep -qF $'\e]' "$SCRATCH/bytes"

    enter 'clear; LC_ALL=C agent -c'
    sees 'Tr?s ???? good' '| one'
    run ! grep -qP '[^ -~]' <(screen)
}

@test "the colours follow the background, the title follows the run, and its end rings" {
    model chat '{"text":"half a reply","hold":3,"until":"'"$WORK"'/open"}'
    config 'bell_after: 0.001'
    terminal 80 24
    tm select-pane -T before \; set -w window-style bg=colour231
    start
    is_light() { [[ $(screen -e) == *'38;5;25m›'* ]]; }
    eventually is_light
    is '#{pane_title}' 'agent: work'
    enter go
    sees half
    is '#{pane_title}#{window_bell_flag}' '* agent: work0'
    touch open
    eventually is '#{pane_title}#{window_bell_flag}' 'agent: work1'
    press C-d
    restored
    is '#{pane_title}' before
}

@test "Ctrl+V attaches the clipboard's image, and says why if it cannot" {
    model chat '{"text":"ok","times":-1}'
    mkdir "$SCRATCH/bin"
    printf '#!/bin/sh\ncat %s/clip\n' "$SCRATCH" >"$SCRATCH/bin/xclip"; chmod +x "$SCRATCH/bin/xclip"
    echo words >"$SCRATCH/clip"
    terminal 80 24
    enter "export PATH=$SCRATCH/bin:\$PATH DISPLAY=:none"
    start
    press C-v
    sees 'the clipboard holds no image'
    cp "$ROOT/examples/demo/screenshot.png" "$SCRATCH/clip"
    press s e e C-v
    sees '› see' .png
    ask ''
    holds '.[-1].turns | any(.role == "image")' "$REQUESTS"
}
