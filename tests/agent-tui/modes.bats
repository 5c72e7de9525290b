#!/usr/bin/env bats
# What the user lets a run do, and when it may end: /until, plan mode and the answers to a question.

load ../support/common
load screen

@test "/until shows in the footer, and its check is a card" {
    model chat "$(says early)" "$(calls bash '{"command":"touch fixed"}')" "$(says mended)" "$(says unchecked)"
    start
    enter '/until ls fixed'
    sees 'until ls fixed' 'Each run now goes on'
    ask go
    sees 'No such file' mended
    rm fixed
    enter /until
    sees 'Runs now end'
    ask again
    holds 'length == 4' "$REQUESTS"
}

@test "/plan changes nothing until the plan is approved, which can be changed by words or in an editor first" {
    model chat "$(calls bash '{"command":"touch early"}')" "$(says $'1. Look\n2. Leap')" "$(says $'1. Look\n2. Step')" \
        "$(calls write '{"path":"made","content":"x"}')" "$(says finished)"
    export EDITOR='sed -i s/Step/Crawl/'
    mkdir "$HOME/.claude"; echo 'Be brief.' >"$HOME/.claude/CLAUDE.md"
    terminal 80 40
    start
    enter '/plan jump'
    sees '2. Leap' 'Carry out this plan?'
    chooses t
    sees 'Tell the model below'
    enter 'more gently'
    sees '2. Step'
    chooses e
    sees '2. Crawl'
    chooses y
    sees finished 'auto · sandboxed'
    [[ -e made && ! -e early ]]
    shown_times 1 'From Claude Code'
    holds '.[2].turns[-1].text == "more gently" and any(.[3].turns[].text | strings; test("2. Crawl"))' "$REQUESTS"
}

@test "Shift+Tab cycles the modes, and a question can allow a prefix, accept all edits or say why not" {
    model chat "$(calls bash '{"command":"echo one"}' bash '{"command":"echo two"}' write '{"path":"a","content":"x"}' \
        write '{"path":"b","content":"x"}' bash '{"command":"echo three && touch c"}')" "$(says finished)"
    terminal 80 40
    start
    for mode in 'plan mode · read-only' 'asks first' 'accepts edits' 'auto ·' 'plan mode'; do
        press BTab
        sees "$mode"
    done
    press BTab
    sees 'asks first'
    enter go
    sees "commands that start 'echo'"
    chooses w
    sees 'Change a?'
    chooses s
    sees '│ echo three && touch c'
    chooses t
    sees 'Tell the model below'
    enter 'leave c alone'
    sees finished 'accepts edits'
    [[ -e a && -e b && ! -e c && $(last_said) == 'leave c alone' ]]
}
