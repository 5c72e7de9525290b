#!/usr/bin/env bats
load ../support/common
load ../agent-tui/screen
load helpers

# The front end has neither the server's folder nor its model.
far_terminal() {
    config 'reconnect_delay: 0.05'
    unset AGENT_BASE_URL AGENT_API_KEY AGENT_MODEL
    cd "$SCRATCH" && terminal 120 60
}

# planned_in PROMPT FLAGS TEXT...: that view shows the texts as the run goes, and loads it again.
planned_in() {
    planned_run
    serve --plan
    far_terminal
    enter "clear; agent --server $URL --session-id far $2"
    sees "$1"
    enter 'do both'
    sees 'left job' 'right job' 'bash' 'cat meeting' 'echo spoke' '✓ AGENT: right' "${@:3}"
    enter /quit
    sees "Resume with: agent --server $URL --resume far"
    eventually at_shell
    enter clear
    eventually lacks 'both done'
    enter "agent --server $URL --resume far $2"
    sees 'both done' '✓ AGENT: right'
}

@test "the inline view shows a server's planned run and its two children" {
    planned_in '›' '' '◆ Plan' '↙ subagent · default ✓' '⏱'
}

@test "the full-screen view does, with its panels" {
    planned_in '›' --fullscreen '↙ subagent · default ✓' '│ Todos 2/2' connected '⏱'
}

@test "the plain view does, as lines" {
    planned_in 'You:' --plain '[planning] plan' '    [tool: bash]' $'both done\n[done]'
}

@test "the screen says when the server is away, and what is typed meanwhile is sent" {
    model chat "$(says first)" "$(says second)"
    serve
    local provider=$AGENT_BASE_URL
    far_terminal
    start "--server $URL"
    ask one
    kill "$SERVER"; wait "$SERVER"
    sees reconnecting
    enter meanwhile
    sees 'when the server is back'
    cd "$WORK"; AGENT_BASE_URL=$provider AGENT_MODEL=scripted AGENT_API_KEY=test-key serve --port "$PORT"
    sees second
    eventually lacks reconnecting
    shown_times 1 first
}

@test "a queued message is taken back from a server, and a restart does not send it after all" {
    model chat '{"match":"slow","text":"abcdef","hang":2}' '{"text":"the reply","times":-1}'
    serve
    local provider=$AGENT_BASE_URL
    far_terminal
    start "--server $URL"
    enter slow
    sees abc
    enter regretted
    sees 'next: regretted'
    edits regretted Up
    eventually lacks 'next: regretted'
    edits '' C-u
    kill "$SERVER"; wait "$SERVER"
    sees reconnecting
    enter wanted
    cd "$WORK"; AGENT_BASE_URL=$provider AGENT_MODEL=scripted AGENT_API_KEY=test-key serve --port "$PORT"
    sees 'the reply'
    holds 'any(.[].turns[]; .text | test("wanted")) and all(.[].turns[]; .text | test("regretted") | not)' "$REQUESTS"
}

@test "on a server a client can stop being asked, and a fork can have a summary" {
    model chat "$(calls bash '{"command":"touch made"}')" '{"match":"going back","text":"It failed."}' \
        '{"text":"the reply","times":-1}'
    serve
    far_terminal
    start "--server $URL --permission-mode ask"
    sees 'asks first'
    enter '/permissions auto'
    eventually lacks 'asks first'
    ask one
    [[ -e $WORK/made ]]
    enter /fork
    sees 'Fork before'
    press Enter
    sees 'left behind?'
    press Down Enter
    sees 'Forked as session' 'It failed.'
}
