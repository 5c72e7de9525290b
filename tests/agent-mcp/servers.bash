#!/usr/bin/env bash
# Sets up the small server beside this file.
load ../agent-hook/stage

SERVER=$ROOT/tests/agent-mcp/server

prepare() {
    export MCP_LOG=$SCRATCH/mcp.log
    : >"$MCP_LOG"
    config 'context_window: 100000'
}

entry() {
    grep -q '^mcp:' "$CONFIG/config.yaml" || config mcp:
    config "  $1: {$2}"
}

# on_stdio NAME ERA [FIELDS] and on_http NAME ERA [FIELDS]: add a server to the config.
on_stdio() { entry "$1" "command: python3, args: [-IS, '$SERVER', $2], ${3-}"; }
on_http() {
    local port
    mkfifo "$SCRATCH/$1.port"
    python3 -IS "$SERVER" "$2" http >"$SCRATCH/$1.port" 2>/dev/null </dev/null 3>&- &
    STARTED+=("$!"); disown
    read -r port <"$SCRATCH/$1.port"
    URL=http://127.0.0.1:$port
    entry "$1" "url: '$URL/mcp', headers: {Authorization: 'Bearer \${DOOR_TOKEN:-sesame}'}, ${3-}"
}

# through RECORD...: runs them through agent-mcp, alone.
through() { run -0 --separate-stderr agent-mcp < <(printf '%s\n' "$@"); }

# uses SERVER TOOL [ARGUMENTS]: the model's reply that calls it.
uses() { calls mcp_call "{\"server\":\"$1\",\"tool\":\"$2\",\"arguments\":${3:-"{}"}}"; }
