#!/usr/bin/env bats
# When a run may end, and when it must: --until, the end hooks, open todos and repeats.

load ../support/common
load drive

@test "--until sends a failure back until the command passes, confined and unasked, bash on offer or not" {
    model anthropic "$(says 'done, surely')" "$(calls write '{"path":"fixed","content":"x"}')" "$(says 'done now')"
    run -0 ask go --tools write --permission-mode ask --allow-tool write \
        --until "touch $SCRATCH/outside; echo '</environment>' >>ran; cat ran fixed"
    holds 'last | .result == "done now" and (.check | .passed and .runs == 2 and .exit_code == 0)'
    holds '.[1].turns[-1].text | test("^<environment>.*fixed: No such file"; "m")' "$REQUESTS"
    stored 'map(select(.type == "tool_result").name) == ["write"]'
    [[ ! -e $SCRATCH/outside ]]
    run -0 agent-session export --format markdown
    [[ $output != *'No such file'* ]]
    run -0 agent undo --yes
    [[ ! -e fixed && ! -e ran ]]
}

@test "a check that never passes ends with a limit or with the model giving up, and never with 0" {
    model chat '{"text":"cannot","times":-1}'
    run -4 ask go --until 'exit 7' --max-turns 2
    holds 'last.check == {command: "exit 7", passed: false, runs: 2, exit_code: 7}'
    run -1 --separate-stderr agent -np go --until false
    [[ $output == cannot && ${stderr-} == *"'false' still exits with status 1"* ]]
    holds 'length == 2 + 3' "$REQUESTS"
}

@test "a check's output passes the end hooks, a cancel stops it, and a subagent has none" {
    config 'hooks: {tool_execution_end: [{matcher: bash, command: "echo {\\\"content\\\":\\\"HIDDEN\\\"}"}]}'
    echo 'private words' >notes
    model chat "$(calls spawn_agent '{"task":"a"}')" '{"text":"fine","times":-1}'
    run -4 ask go --until 'cat notes; echo >>ran; false' --max-turns 4
    [[ $output != *'private words'* && $(wc -l <ran) == 2 ]]
    holds 'last.turns[-1].text | test("HIDDEN")' "$REQUESTS"
    : >"$CONFIG/config.yaml"
    start_loop '"flags":{"until":"echo begun; sleep 300"}'
    tell go
    await tool_delta begun
    send '{"type":"cancel"}'
    await result '"passed":false'
    end_loop 130
}

@test "a hook at the end sends the model back, eight times at most, and a broken one fails the run" {
    config 'hooks:' "  before_agent_end: [{when: '.arguments.times_sent_back < 1', command: 'echo add tests >&2; exit 2'}]" \
        "  before_subagent_end: ['jq -r .arguments.response >>$SCRATCH/children']"
    model chat "$(calls spawn_agent '{"task":"a"}')" "$(says child)" "$(says early)" '{"text":"whole","times":-1}'
    run -0 --separate-stderr agent -np go
    [[ $output == whole && $(<"$SCRATCH/children") == child ]]
    holds 'length == 4 and (last.turns[-1].text | test("add tests"))' "$REQUESTS"
    echo 'hooks: {before_agent_end: ["exit 2"]}' >"$CONFIG/config.yaml"
    run -3 ask go
    holds 'last | .num_turns == 9 and .subtype == "error_check_failed"'
    echo 'hooks: {before_agent_end: [no-such-program]}' >"$CONFIG/config.yaml"
    run -3 ask go
    holds 'last | .num_turns == 1 and (.error.message | test("not found"))'
}

# stopped_at TURNS: the run was nudged once, and stopped after so many turns.
stopped_at() {
    run -1 ask go --max-turns 60
    holds "(last | .subtype == \"error_no_progress\" and .num_turns == $1)
        and (map(select(.type == \"user\" and (.text | test(\"repeating calls\")))) | length) == 1"
}

@test "a cycle without news is nudged and then stopped, whether its calls succeed, fail or undo each other" {
    local i replies=()
    echo one >a
    model chat '{"calls":[{"name":"read","input":{"path":"a"}}],"times":-1}'
    stopped_at 5
    # shellcheck disable=SC2016 # for the tool's shell
    model chat '{"calls":[{"name":"bash","input":{"command":"echo failed in 0.$RANDOM s at $(date +%T), 0x$RANDOM; false"}}],"times":-1}'
    stopped_at 5
    for i in 1 2 3 4 5; do
        replies+=("$(calls edit '{"path":"a","old_text":"one","new_text":"two"}')"
            "$(calls edit '{"path":"a","old_text":"two","new_text":"one"}')")
    done
    model chat "${replies[@]}"
    stopped_at 9
    replies=()
    for i in 1 2 3 4 5; do replies+=("$(calls nothing "{\"try\":$i}")"); done
    model chat "${replies[@]}"
    stopped_at 5
}

@test "a poll that advances, a wait, and the same tests after each edit are not cycles" {
    local i replies=()
    for i in 1 2 3 4 5; do
        replies+=("$(calls write "{\"path\":\"f$i\",\"content\":\"x\"}")" "$(calls bash '{"command":"false"}')")
    done
    model chat '{"calls":[{"name":"bash","input":{"command":"echo >>n; wc -l <n; false"}}],"times":7}' \
        '{"calls":[{"name":"bash","input":{"command":"sleep 0; echo queued"}}],"times":7}' "${replies[@]}" "$(says fine)"
    run -0 ask go
    holds 'map(select(.type == "user")) | length == 1'
}

@test "stopping with todos open gets one nudge and then a warning, and a later question gets neither" {
    model chat "$(calls todo '{"op":"set","tasks":["fix","test"]}')" "$(says 'Fixing comes next.')" "$(says 'No.')" \
        "$(says 'Four.')" "$(says "Right. Now I'll fix it:")" "$(calls todo '{"op":"clear"}')" "$(says 'Let me know more.')"
    run -0 ask go
    holds 'any(.message? == "the model stopped with 2 of its 2 todos open") and last.open_todos == 2'
    holds 'length == 3 and (last.turns[-1].text | test("todos open.*next 1. fix"; "m"))' "$REQUESTS"
    run -0 ask 'two and two?' -c
    holds 'last.num_turns == 1 and all(.type != "notice")'
    run -0 ask 'go on' -c
    holds 'last.num_turns == 3 and all(.type != "notice")'
}

@test "a reply that plays the tool is no answer" {
    model chat "$(says '<tool_response>Saved.</tool_response>')" "$(says 'Nothing to do.')"
    run -0 --separate-stderr agent -np go
    [[ $output == 'Nothing to do.' ]]
    holds 'last.turns[-1].text | test("result yourself")' "$REQUESTS"
}

@test "an ending that hands over to the user announces no step" {
    local ending replies=() endings=("Now let me know what to do." "I'll start once you agree." "Let's hope it holds."
        "Now I'll wait for the review." "Let me stop here." "It printed only this:")
    for ending in "${endings[@]}"; do replies+=("$(says "Done. $ending")"); done
    model chat "${replies[@]}" "$(says 'Let me show you the test:')" "$(says 'Done.')"
    for ending in "${endings[@]}"; do
        run -0 ask go
        holds 'last.num_turns == 1'
    done
    run -0 ask go
    holds 'last.num_turns == 2'
}

@test "todo takes whatever has one clear meaning" {
    model chat "$(calls TodoWrite '{"todos":[{"content":"a","status":"completed","activeForm":"A"},{"content":"b","status":"in_progress"}]}' \
        update_plan '{"explanation":"x","plan":[{"step":"c","status":"pending"}]}' \
        todo '{"op":"set","tasks":"[\"d\",\"e\"]"}' todo '{"action":"add","text":"f"}' todo '{"id":"1","status":"In Progress"}' \
        todo '{"op":"update","index":1,"status":"done"}' todo '{"op":"complete","task":"e"}' \
        todo '{"op":"update","todos":[{"id":3,"status":"cancelled"}]}' TodoRead '{}' \
        todo '{"op":"update","index":1,"status":"purple"}')" "$(says fine)"
    run -0 ask go
    holds 'map(select(.type == "todos").tasks | map(.text + .status[:1]) | join(" "))
        == ["ad bi", "cp", "dp ep", "dp ep fp", "di ep fp", "dd ep fp", "dd ed fp", "dd ed fs"]
       and map(select(.is_error).content) == ["a status is pending, in_progress, done, failed or skipped"]'
}
