#!/usr/bin/env bash
# A server on a port of its own, and ways to talk to it.

HERE=$ROOT/tests/agent-serve

# serve [FLAG]...: sets URL, PORT and SERVER.
serve() {
    rm -f "$SCRATCH/address"; mkfifo "$SCRATCH/address"
    agent-serve --port 0 "$@" >"$SCRATCH/address" </dev/null 3>&- &
    SERVER=$!
    STARTED+=("$SERVER")
    read -r URL <"$SCRATCH/address"
    export PORT=${URL##*:}
}

# api METHOD PATH [CURL-OPTION]...: prints the answer; a status from 400 fails.
api() { curl -sS --fail-with-body -X "$1" "${@:3}" "$URL$2"; }
status_of() { curl -s -o /dev/null -w '%{http_code}' -X "$1" "${@:3}" "$URL$2"; }

# session [JSON]: makes one, and sets ID.
session() { ID=$(api POST /sessions -d "${1-}" | jq -er .session_id); }

# talk STEP...: see the head of peer.
talk() { timeout 60 "$HERE/peer" "ws://127.0.0.1:$PORT/ws/sessions/$ID" "$@"; }
message() { jq -nc --arg content "$1" "{type: \"message\", \$content} + ${2-null}"; }

# planned_run [REPLY]...: a model that plans, has two children work at once, and ticks off its todos.
# Each child's command waits for the other's.
planned_run() {
    mkfifo "$WORK/meeting"
    model chat "$(says 'Two parts. REFLECT: no')" "$(says $'1. AGENT: left\n2. AGENT: right')" \
        "$(calls spawn_agent '{"task":"left job"}' spawn_agent '{"task":"right job"}' | jq -c '.match = "Carry out"')" \
        "$(calls bash '{"command":"echo hello >meeting; echo spoke"}' | jq -c '.match = "left job" | .thinking = "hmm"')" \
        "$(calls bash '{"command":"cat meeting"}' | jq -c '.match = "right job"')" \
        '{"match":"spoke","text":"left done"}' '{"match":"hello","text":"right done"}' \
        "$(calls todo '{"op":"update","index":1,"status":"done","validation":"seen"}' \
            todo '{"op":"update","index":2,"status":"done","validation":"seen"}' | jq -c '.match = "right done"')" \
        '{"match":"[done]","text":"both done"}' "$@"
}
