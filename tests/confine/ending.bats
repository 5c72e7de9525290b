#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
# However a run ends, its jobs get SIGTERM and a moment.
load ../support/common
load common

# A job that needs a child, its output and a write in order to end well.
prepare() {
    mkfifo up
    cat >job <<'SH'
#!/bin/sh
trap 'trap "" TERM; echo stopping; sleep 0.1; echo saved >saved; exit' TERM
sleep 60 &
echo $$ >up
wait
SH
    chmod +x job
}

@test "a background job is told when the run ends by itself" {
    model chat "$(calls bash '{"command":"setsid ./job & read -r <up"}')" "$(says fine)"
    agent -n -p go
    rm saved
    confined sh -c './job & read -r _ <up'
    rm saved
    agent-tool bash command='./job & read -r _ <up'
    rm saved
    agent-tool --sandbox off bash command='./job & read -r _ <up'
    rm saved
}

@test "a job is told when agent -p gets a signal, in the foreground or not" {
    for command in './job' './job; true' 'setsid ./job & sleep 60'; do
        for signal in TERM HUP KILL; do
            echo "$signal to $command"
            model chat "$(calls bash "{\"command\":\"$command\"}")" "$(says fine)"
            background agent -n -p go
            read -r pid <up
            kill -$signal "$PID"
            eventually gone "$pid"
            rm saved
        done
    done
}

@test "a job in a terminal is told" {
    model chat "$(calls terminal '{"command":"./job","timeout":1}' bash '{"command":"cp up pid"}')" "$(says fine)"
    agent -n -p go
    eventually gone "$(<pid)"
    rm saved
    load ../agent-term/term
    stop_service
}

@test "a job that ignores SIGTERM is killed" {
    confined sh -c 'trap "" TERM; sleep 60 & echo $! >left'
    gone "$(<left)"
}
