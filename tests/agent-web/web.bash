#!/usr/bin/env bash
# What the tests of agent-web share.

# serve FLAG...: starts a server, and sets URL (with the pass), SITE (without), TOKEN (the pass)
# and SERVER, its pid.
serve() {
    local said
    said=$(agent-web serve --detach --port 0 "$@" 3>&-)
    SERVER=$(jq .pid <<<"$said")
    STARTED+=("$SERVER")
    URL=$(jq -r .url <<<"$said")
    SITE=${URL%/\?*}
    export TOKEN=${URL#*token=}
}

stop_serving() { kill "$SERVER" && eventually gone "$SERVER"; }

# answers STATUS PATH [CURL-ARGUMENT]...: leaves the body in $output.
answers() {
    run -0 curl -s --path-as-is -w '%{http_code}' "${@:3}" "$SITE$2"
    [[ ${output: -3} == "$1" ]] && output=${output%???}
}

click() { answers 200 /api/choice -d "{\"value\":\"$1\"}"; }
answer() { answers 200 /api/panel-input -d "{\"input_id\":\"$1\",\"text\":\"$2\"}"; }
state() { holds ".[0] | $1" .agent-web/state.json; }
logged() { holds "$1" .agent-web/events.jsonl; }
