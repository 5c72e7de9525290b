#!/usr/bin/env bats
# Follows agent-tutorial(7), with its examples as they are printed.

load ../support/common
load screen

PAGE=man/agent-tutorial.7.scd

@test "the tutorial's first day" {
    # shellcheck disable=SC2016 # for the model
    fix=$(calls edit '{"path":"leap.sh","old_text":"= 0 ]","new_text":"= 0 ] && [ $(($1 % 100)) != 0 -o $(($1 % 400)) = 0 ]"}')
    model chat "$(says 'It ignores centuries.')" "$(says $'1. Add the rule\n2. Test it')" "$fix" "$(says Fixed.)" \
        "$fix" "$(says 'Fixed again.')" "$(says Explained.)"
    example $PAGE 1
    terminal 80 40
    start
    sees 'auto · sandboxed'
    ask "$(fenced $PAGE 2)"
    [[ $(last_said 9) == *'! leap 1900'* ]]

    enter "$(fenced $PAGE 3)"
    sees 'Carry out this plan?'
    chooses y
    eventually runs_ended 2
    enter "$(fenced $PAGE 4)"
    sees '│ passed'
    enter "$(fenced $PAGE 5)"
    sees 'before which prompt?'
    enter 'Fix the'
    sees '→ Files and conversation'
    press Enter
    sees 'change leap.sh'
    chooses y
    eventually editor_has 'Fix the bug.'
    run ! sh test.sh
    loop=$(loop_pid)
    edits '' C-c
    press C-d
    eventually gone "$loop"

    [[ $(example $PAGE 6) == *'Fixed again.'*'+leap() {'* ]]
    [[ $(example $PAGE 7) == *Explained. ]]
    holds '.[-1] | .turns[0].text == "Explain leap.sh to a newcomer." and (.system | contains("after every change"))' "$REQUESTS"
}
