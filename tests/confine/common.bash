#!/usr/bin/env bash
# For the sandbox's tests. Every key is a decoy, and every listener is the test's own.

PROBE=$ROOT/tests/confine/probe

confined() { agent-tool run "$@"; }

# outside_server [SOCKET]: an HTTP server that no tool started. Sets PORT.
outside_server() {
    rm -f "$SCRATCH/port"; mkfifo "$SCRATCH/port"
    background python3 -IS "$PROBE" serve "$@" 1<>"$SCRATCH/port" </dev/null
    disown
    export PORT
    read -r PORT <"$SCRATCH/port"
}

repository() {
    git config --global user.name Test
    git config --global user.email test@example.com
    git config --global init.defaultBranch main
    git init -q "$1"
    git -C "$1" commit -q --allow-empty -m first
}

# stage [FIELDS]: a tool stage that may ask. Talk to it with call, tell and hear.
stage() {
    mkfifo "$SCRATCH/to" "$SCRATCH/from"
    agent-tool <"$SCRATCH/to" >"$SCRATCH/from" 3>&- &
    STAGE=$!
    STARTED+=("$STAGE")
    exec {TO}>"$SCRATCH/to" {FROM}<"$SCRATCH/from"
    tell "{\"type\":\"configure\",\"workspace\":\"$PWD\",\"can_ask\":true,\"deltas\":false${1:+,$1}}"
    hear ready
}

leave_stage() {
    exec {TO}>&-
    wait "$STAGE"
}

tell() { printf '%s\n' "$1" >&"$TO"; }

# call COMMAND [FIELDS]
call() {
    tell "$(jq -nc --arg command "$1" "{type:\"tool_call\",id:\"c\",name:\"bash\",input:{\$command${2:+,$2}}}")"
}

# hear TYPE: sets output to the next question, result or ready, which must be of that type.
hear() {
    while read -r -t 30 output <&"$FROM"; do
        if [[ $output =~ ^\{\"type\":\"(question|tool_result|ready|error)\" ]]; then break; fi
    done
    [[ $output == "{\"type\":\"$1\""* ]] || { echo "not $1: $output" && return 1; }
}

# answer DECISION [ALWAYS]: to the question in output.
answer() { tell "$(jq -c "{type:\"answer\",id,decision:\"$1\",always:${2:-false}}" <<<"$output")"; }
