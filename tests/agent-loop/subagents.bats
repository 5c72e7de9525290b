#!/usr/bin/env bats
# Subagents that are stopped, continued, or at work in the background.

load ../support/common
load drive

on() { echo "{\"match\":\"$1\",${2#\{}"; }

WORKS='{"text":"the cause is in a","calls":[{"name":"write","input":{"path":"a","content":"x"}},{"name":"bash","input":{"command":"touch b"}}]}'

@test "a child that is stopped reports its words and changes, and goes on with all that it knew" {
    model anthropic "$(calls spawn_agent '{"task":"mend it","max_iterations":1,"briefing":"BRIEF"}')" "$WORKS" \
        "$(calls spawn_agent '{"resume":"1","max_iterations":5}' spawn_agent '{"resume":1}' spawn_agent '{"resume":7}')" \
        "$(calls write '{"path":"a","content":"y"}')" "$(says mended)" "$(says fine)" \
        "$(calls spawn_agent '{"task":"new","resume":0}')" "$(says other)" "$(says fine)"
    run -0 ask go
    holds 'map(select(.type == "tool_result").content) |
        (.[0] | test("by a limit.*the cause is in a.*edited: a\n.*\\$ touch b.*resume 1"; "m"))
        and any(test("already waits")) and any(test("not kept")) and any(test("completed.\n\nmended"))'
    # shellcheck disable=SC2016 # jq's variable
    holds '.[1] as $first | .[3] | .system == $first.system and .turns[0] == $first.turns[0]
        and .turns[1].text == "the cause is in a" and (last(.turns[]).text | endswith("Go on with your task."))' "$REQUESTS"
    [[ $(<a) == y ]]
    run -0 ask more -c
    holds 'any(.content? | strings | test("resume 2"))'
}

@test "a child that is killed still reports, and can be continued" {
    model chat "$(calls spawn_agent '{"task":"mend it"}')" "$WORKS" "$(calls bash "$BLOCKS")" \
        "$(calls spawn_agent '{"resume":1,"task":"finish"}')" "$(says mended)" "$(says fine)"
    start_loop
    tell go
    await subagent tool_delta
    kill -KILL "$(stage agent-loop)"
    await tool_result 'the cause is in a'
    [[ $EVENT == *'outcome is unknown'*'edited: a'* ]]
    await tool_result mended
    end_loop
}

@test "the parent works beside a child in the background, and is given its report before the run ends" {
    config 'hooks: {tool_execution_end: [{matcher: spawn_agent, command: "jq -c {content:.arguments.tool_response.content} | sed s/SECRET/hidden/"}]}'
    mkfifo meeting
    model chat "$(calls Task '{"prompt":"side job","subagent_type":"general-purpose","run_in_background":true}')" \
        "$(on 'side job' "$(calls bash '{"command":"cat meeting; touch made"}')")" \
        "$(on 'is at work' "$(calls bash '{"command":"echo hello >meeting; echo spoke"}')")" \
        "$(on hello "$(held 'found SECRET')")" "$(on spoke "$(says early)")" "$(on 'found hidden' "$(says whole)")"
    start_loop
    tell go
    await tool_call loop_1
    touch "$SCRATCH/go"
    await result whole
    end_loop
    holds 'last(.[] | select(.type == "result")).num_turns == 6' "$EVENTS"
    run -1 grep SECRET "$(agent-session path)"
    run -0 agent undo --yes
    [[ ! -e made ]]
}

@test "a report in the background can be waited for, and a cancel stops the child and keeps its cost" {
    model chat "$(on first "$(calls spawn_agent '{"task":"quick job","background":true}' todo '{}' spawn_agent '{"resume":1}')")" \
        "$(on 'quick job' "$(says quick)")" "$(on completed "$(says fine)")" \
        "$(on second "$(calls spawn_agent '{"task":"slow job","background":true}')")" \
        "$(on 'slow job' "$(calls bash "$BLOCKS")")" "$(on 'is at work' "$(says waiting)")"
    start_loop
    tell first
    await result '"num_turns":3'
    tell second
    await subagent tool_delta
    eventually grep -q waiting "$(agent-session path)"
    send '{"type":"cancel"}'
    await result cancelled
    end_loop 130
    stored 'last | .text | test("subagent 2.*cancelled.*sleep 300"; "m")'
    holds 'map(select(.type == "status"))[-1].usage.input == 60' "$EVENTS"
}

@test "explore has a shell that reads git and changes nothing" {
    git init -q; echo old >f; git add f; echo new >f
    model chat "$(calls Agent '{"prompt":"review","subagent_type":"Explore"}')" \
        "$(calls bash '{"command":"git diff; touch made"}')" "$(says seen)" "$(says fine)"
    run -0 ask go
    holds '.[2].turns[-1].text | test("\\+new")' "$REQUESTS"
    [[ ! -e made ]]
}
