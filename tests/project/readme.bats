#!/usr/bin/env bats
# Runs the README's commands as they are printed.
load ../support/common

prepare() {
    cp "$ROOT"/examples/demo/project/* .
    FIX=$(calls edit '{"path":"leap.c","old_text":"year % 100 != 0","new_text":"(year % 100 || year % 400 == 0)"}')
}

@test "the three commands for scripts" {
    model anthropic "$FIX" "$(says Fixed.)" "$(says Hello.)"
    run -0 example README.md 3
    [[ $output == Fixed.*'"text": "Hello."'*"ok   2000 is a leap year" ]]
}

@test "the whole agent in three lines" {
    model responses "$FIX" "$(calls bash '{"command":"make test"}')" "$(says Fixed.)"
    example README.md 4
    holds 'length == 3 and (.[2].turns[-1].text | contains("ok   2000"))' "$REQUESTS"
}

@test "with no model, make run says how to set one and plays the demonstration from red to green" {
    run -0 make -s -C "$ROOT" -o ready "BUILD=${BIN%/bin}" run
    [[ $output == "No model is set"*"agent init"*"A scripted session"*"FAIL 2000"*"ok   2000 is a leap year" ]]
}

@test "with a model, make run starts the agent" {
    model chat "$(says Hello.)"
    run -0 --separate-stderr make -s -C "$ROOT" -o ready "BUILD=${BIN%/bin}" run <<<hi
    [[ $output == Hello. ]]
}
