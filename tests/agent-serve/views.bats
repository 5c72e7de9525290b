#!/usr/bin/env bats
load ../support/common
load ../agent-tui/screen
load helpers

# The front end has neither the server's folder nor its model.
far_terminal() {
    config 'reconnect_delay: 0.05'
    unset AGENT_BASE_URL AGENT_API_KEY AGENT_MODEL
    cd "$SCRATCH" && terminal 120 50
}

@test "a planned run on a server is shown, and each view loads it again" {
    planned_run
    serve --plan
    far_terminal
    start "--server $URL --session-id far"
    ask 'do both'
    for text in 'left job' 'right job' 'both done'; do was_shown "$text"; done
    enter /quit
    sees "Resume with: agent --server $URL --resume far"
    start "--server $URL --resume far --fullscreen"
    sees 'both done' '✓ AGENT: right' connected
    enter /quit
    eventually at_shell
    enter "clear; agent --server $URL --resume far --plain"
    sees 'both done'
}

@test "the screen says when the server is away, and what is typed meanwhile is sent" {
    model chat "$(says first)" "$(says second)"
    serve
    local provider=$AGENT_BASE_URL
    far_terminal
    start "--server $URL"
    ask one
    kill "$SERVER" && wait "$SERVER"
    sees reconnecting
    enter meanwhile
    cd "$WORK" && AGENT_BASE_URL=$provider AGENT_MODEL=scripted AGENT_API_KEY=test-key serve --port "$PORT"
    sees second
    eventually lacks reconnecting
    shown_times 1 first
}
