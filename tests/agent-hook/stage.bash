#!/usr/bin/env bash
# Talks to agent-hook as a supervisor does. What it has said so far is in $HEARD.

call() { printf '{"type":"tool_call","id":"%s","name":"%s","input":%s}\n' "$@"; }
result() { printf '{"type":"tool_result","id":"%s","name":"%s","is_error":false,"content":"%s"}\n' "$@"; }

# filter RECORD...: runs them through agent-hook, alone.
filter() { run -0 --separate-stderr agent-hook < <(printf '%s\n' "$@"); }

# converse PROGRAM: starts it, for send and await.
converse() {
    HEARD=$SCRATCH/heard
    rm -f "$SCRATCH"/{to,from}; mkfifo "$SCRATCH"/{to,from}; : >"$HEARD"
    "$1" <"$SCRATCH/to" >"$SCRATCH/from" 2>"$SCRATCH/stderr" 3>&- &
    PID=$!
    STARTED+=("$PID")
    exec {TO}>"$SCRATCH/to" {FROM}<"$SCRATCH/from"
}

# stage [CAN_ASK]: starts agent-hook, and waits until it is ready.
stage() {
    converse agent-hook
    send "{\"type\":\"configure\",\"session_id\":\"s1\",\"can_ask\":${1:-true},\"previews\":${PREVIEWS:-false}}"
    await ready
}

send() { printf '%s\n' "$@" >&"$TO"; }

# await TYPE: reads up to the next record of that type, and leaves it in $output.
await() {
    while IFS= read -r -t 30 -u "$FROM" output; do
        printf '%s\n' "$output" >>"$HEARD"
        [[ $output != "{\"type\":\"$1\""* ]] || return 0
    done
    echo "no $1 came, after:" && cat "$HEARD" "$SCRATCH/stderr" && return 1
}

# answer DECISION [ALWAYS]: to the question in $output.
answer() {
    [[ $output =~ \"id\":(\"[^\"]*\") ]]
    send "{\"type\":\"answer\",\"id\":${BASH_REMATCH[1]},\"decision\":\"$1\",\"always\":${2:-false}}"
}

# finish: ends its input, and reads the rest.
finish() {
    exec {TO}>&-
    cat <&"$FROM" >>"$HEARD"
    wait "$PID"
}
