#!/usr/bin/env bats
# shellcheck disable=SC2016,SC1091
load ../support/common

CROWD=$ROOT/tests/http/crowd

clean_up() { if declare -F stop_service >/dev/null; then stop_service; fi; }

@test "agent-term is none the worse for a thousand clients that stall, vanish or send too much" {
    load ../agent-term/term
    serve
    id=$(agent-term new --user ann)
    "$CROWD" "$(service_pid)" "$(grep -oP ':\K\d+' <<<"$API")" "/api/terminals/$id/output?userId=ann" \
        /api/terminals "/ws?terminalId=$id"
    enter "$id" true
}

@test "so is agent-serve" {
    load ../agent-serve/helpers
    model chat "$(says fine)"
    serve
    session
    "$CROWD" "$SERVER" "$PORT" /sessions /sessions "/ws/sessions/$ID"
    talk "$(message hi)" stream_end
}

@test "so is agent-web" {
    load ../agent-web/web
    serve
    "$CROWD" "${STARTED[-1]}" "${SITE##*:}" /api/state /api/choice /api/stream
    agent-web choice --id q --option a
    click a
}

@test "a session's loop that is killed in mid-call is named, leaves no process, and the session goes on" {
    load ../agent-serve/helpers
    model chat "$(calls bash '{"command":"echo $$ >shell; sleep 60"}')" "$(says again)"
    config 'reconnect_delay: 0.01'
    serve
    background agent --server "$URL" --session-id s -pn go 2>said
    eventually test -s shell
    read -r loop <"/proc/$SERVER/task/$SERVER/children" || true
    kill -KILL "$loop"
    if wait "$PID"; then false; fi
    [[ $(<said) == *"agent-loop has ended on the server"*"continue the session" ]]
    eventually gone "$(<shell)"
    [[ $(agent --server "$URL" --session s -pn more) == again ]]
    holds 'last.turns | map(.role) == ["user", "call", "result", "user"]' "$REQUESTS"
}

@test "a message that was not stored is no duplicate when it is sent again" {
    load ../agent-serve/helpers
    model chat "$(says heard)"
    config "hooks: {before_agent_start: [{command: 'test -d ../open || { mkdir ../open; exit 2; }'}]}"
    serve
    session
    again=$(message hi '{id: "m"}')
    run -0 talk "$again" stream_end "$again" message_ack stream_end "$again" message_ack
    holds 'map(select(.type == "message_ack").duplicate) == [false, false, true] and any(.content == "heard")'
}

@test "when the terminal service is killed, the model is told, the shell ends, and the next call works" {
    load ../agent-term/term
    model chat "$(calls terminal '{"command":"trap \"\" HUP; echo $$ >shell; sleep 60","timeout":60}')" \
        "$(calls terminal '{"command":"echo back-$?","timeout":30}')" "$(says over)"
    background agent -pn go
    eventually test -s shell
    kill -KILL "$(service_pid)"
    wait "$PID"
    holds 'last.turns | map(select(.role == "result").text) | (.[0] | test("service has ended")) and (.[1] | test("back-0"))' "$REQUESTS"
    eventually gone "$(<shell)"
}

@test "on a full disk, a click that was taken reaches wait, and one that was refused does not" {
    unshare -rm true 2>/dev/null || skip "this system allows no mounts"
    load ../agent-web/web
    on_small_disk() {
        mount -t tmpfs -o size=256k none "$PWD"; cd "$PWD"; serve
        trap 'kill "${STARTED[-1]}"' EXIT
        try() { curl -s "$SITE/api/choice" -d "{\"value\":\"$1\"}"; }
        agent-web choice --id q --option a --option b
        try a
        cat /dev/zero >ballast || true
        [[ $(agent-web wait --id q --timeout 0) == a ]]
        rm ballast; agent-web choice --id q --option b; rm -f .agent-web/inbox/unspent.jsonl
        cat /dev/zero >ballast || true
        cat /dev/zero >>.agent-web/events.jsonl || true
        [[ $(try b) == *"No space left"* ]]
        rm ballast
        ! agent-web wait --id q --timeout 0
    }
    unshare -rm bash -ec "$(declare -f serve on_small_disk); on_small_disk"
}
