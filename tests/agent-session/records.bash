#!/usr/bin/env bash
# Short ways to write a conversation, and to read one back.

user() { printf '{"type":"user","text":"%s"}\n' "$@"; }
reply() { printf '{"type":"assistant","content":[{"type":"text","text":"%s"}],"stop":"end"}\n' "$@"; }
compaction() { printf '{"type":"compaction","summary":"%s","kept":%d,"reason":"manual"}\n' "$@"; }
todos() { printf '{"type":"todos","tasks":[{"text":"%s","status":"pending"}]}\n' "$@"; }

# turns N...: the question qN and its answer aN.
turns() { for n; do user "q$n"; reply "a$n"; done; }

# session ID: a new session with the records on stdin.
session() { agent-session new "$1" >/dev/null && agent-session append "$1" >/dev/null; }

# gist COMMAND...: one word for each stored record that agent-session prints.
gist() {
    agent-session "$@" | jq -rs 'map(select(.type != "session") | .record // . |
        .text // .summary // .tasks[0]?.text // .content[0]?.text // .name // .type) | join(" ")'
}

# stage RECORD...: runs the stage on them, after a configure.
stage() {
    printf '%s\n' "{\"type\":\"configure\",\"version\":1,\"settings\":{\"save\":${SAVE:-true}}}" "$@" |
        agent-session
}

# hold ID: leaves a stage with that session open, reading descriptor 8 and writing to 9.
hold() {
    mkfifo "$SCRATCH/to" "$SCRATCH/from"
    exec 8<>"$SCRATCH/to" 9<>"$SCRATCH/from"
    background agent-session <&8 >&9
    echo "{\"type\":\"open\",\"mode\":\"create\",\"id\":\"$1\"}" >&8
    await opened
}

await() {
    local line
    while read -r -t 30 line <&9; do [[ $line != "{\"type\":\"$1\""* ]] || return 0; done
    return 1
}
