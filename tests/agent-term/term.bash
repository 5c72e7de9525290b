#!/usr/bin/env bash
# What the tests of terminals share.

service_pid() {
    python3 -IS -c '
import json, socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect(sys.argv[1])
s.sendall(b"{\"type\":\"health\"}\n")
print(json.loads(s.makefile().readline())["data"]["pid"])' "$STATE/agent-term.sock"
}

# The service outlives its clients, so each test ends the one that it caused.
stop_service() {
    local pid
    [[ -S $STATE/agent-term.sock ]] && pid=$(service_pid 2>/dev/null) || return 0
    kill "$pid" 2>/dev/null || return 0
    eventually gone "$pid"
}

clean_up() { stop_service; }

# serve FLAG...: opens both ports, and sets API, PAGE, TOKEN and SERVER, the command's pid.
serve() {
    local port ui_port
    rm -f "$SCRATCH/serving"; mkfifo "$SCRATCH/serving"
    agent-term serve --port 0 --ui-port 0 --json "$@" >"$SCRATCH/serving" 3>&- &
    SERVER=$!
    STARTED+=("$SERVER")
    # shellcheck disable=SC2034
    read -r port ui_port TOKEN < <(head -1 "$SCRATCH/serving" | jq -r '"\(.port) \(.uiPort) \(.token)"')
    export API=http://localhost:$port/api PAGE=http://localhost:$ui_port
}

# enter TERMINAL COMMAND: types it, waits for its end, and gives its status.
enter() { agent-term send "$1" -- "$2" && agent-term wait "$1" --timeout 30; }

# shows TERMINAL REGEX: a line of its screen matches.
shows() { agent-term read "$1" --screen | grep -Eq -- "$2"; }
