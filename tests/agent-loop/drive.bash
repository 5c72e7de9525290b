#!/usr/bin/env bash
# Drives an agent-loop as a front end does. Its events gather in $EVENTS.

# start_loop [FIELDS]: starts it with those fields in its configure record, and sets LOOP.
start_loop() {
    EVENTS=$SCRATCH/events
    rm -f "$SCRATCH"/{to,from}; mkfifo "$SCRATCH"/{to,from}; : >"$EVENTS"
    agent-loop <"$SCRATCH/to" >"$SCRATCH/from" 3>&- &
    LOOP=$!
    STARTED+=("$LOOP")
    exec {TO}>"$SCRATCH/to" {FROM}<"$SCRATCH/from"
    send "{\"type\":\"configure\"${1:+,$1}}"
}

send() { printf '%s\n' "$@" >&"$TO"; }
user() { printf '{"type":"user","text":"%s"%s}\n' "$1" "${2:+,$2}"; }
tell() { send "$(user "$@")"; }

# await TYPE [TEXT]: reads up to the next event of that type that holds the text, and sets EVENT.
await() {
    while IFS= read -r -t 30 -u "$FROM" EVENT; do
        printf '%s\n' "$EVENT" >>"$EVENTS"
        [[ $EVENT != "{\"type\":\"$1\""*"${2-}"* ]] || return 0
    done
    echo "no $* among:" && tail -c 3000 "$EVENTS" && return 1
}

# end_loop [STATUS]: ends its input, reads the rest, and checks how it exits.
end_loop() {
    local status=0
    exec {TO}>&-
    cat <&"$FROM" >>"$EVENTS"
    wait "$LOOP" || status=$?
    ((status == ${1:-0})) || { echo "exit status $status" && tail -c 3000 "$EVENTS" && return 1; }
}

# stage PROGRAM: the pid of that child of the loop.
stage() { pgrep -P "$LOOP" -x "$1" | head -1; }

# ask TEXT [FLAG]...: one whole run, as records.
ask() { agent -n -p "$1" --output ndjson "${@:2}" 2>"$SCRATCH/stderr"; }

# held TEXT: a reply that starts, and ends only once the file $SCRATCH/go exists.
held() { printf '{"text":"%s","pieces":4,"hold":3,"until":"%s"}\n' "$1" "$SCRATCH/go"; }

# A shell command that says when it has begun, and then waits for good.
export BLOCKS='{"command":"echo begun; sleep 300"}'

# stored FILTER: the jq filter is true of the last session's records.
stored() { holds "$1" "$(agent-session path)"; }
