#!/usr/bin/env bats
# Clients that come late, leave early or stop reading.

load ../support/common
load drive

# client RECORD... : sends them to the session "live", and prints what comes until it is closed.
client() { printf '%s\n' "$@" | python3 "$BATS_TEST_DIRNAME/client.py" "$SOCKET"; }

prepare() {
    export XDG_RUNTIME_DIR
    XDG_RUNTIME_DIR=$SCRATCH/$(printf '%0120d' 0) # too long for an address
    SOCKET=$XDG_RUNTIME_DIR/agent/live.sock
    OPEN='"open":{"mode":"create","id":"live"}'
}

@test "a client that comes late gets the history and the reply so far, and can speak" {
    model anthropic "$(held 'one two three four')" "$(says heard)"
    start_loop "$OPEN"
    tell first
    await text_delta
    [[ $(stat -c %a "$SOCKET" "${SOCKET%/*}") == $'600\n700' ]]
    client '{"type":"history"}' '{"type":"sync"}' "$(user second)" >late 3>&- &
    eventually grep -q synced late
    touch "$SCRATCH/go"
    wait $!
    holds '(map(.type) | .[index("history_end"):] | .[:6] == ["history_end", "session", "catalog", "status", "text_delta", "synced"])
       and any(.record.text? == "first") and last.result == "heard"
       and (map(select(.type == "text_delta").text) | add) == "one two three fourheard"' late
    end_loop
    holds 'all(.type != "past" and .type != "synced")' "$EVENTS"
    [[ ! -e $SOCKET ]]
}

@test "a detached loop finishes its turn, keeps its question, and leaves once it is idle" {
    config 'permission_mode: ask'
    local way
    for way in detach hang-up; do
        model chat "$(calls bash "{\"command\":\"touch $way\"}")" "$(says "$way")"
        start_loop "$OPEN,\"can_ask\":true$([[ $way == detach ]] || echo ',"linger":true')"
        tell go
        await question
        if [[ $way == detach ]]; then send '{"type":"detach"}'; else kill -HUP "$LOOP"; fi
        cat <&"$FROM" >/dev/null
        run -0 client '{"type":"sync"}' "$(jq -c '{type: "answer", id, decision: "allow"}' <<<"$EVENT")"
        wait "$LOOP"
        [[ -e $way && ! -e $SOCKET ]]
        holds "last.result == \"$way\""
    done
}

@test "without linger, a reader that leaves stops the run, and a signal ends it in good order" {
    model chat "$(calls bash "$BLOCKS")" "$(calls bash "$BLOCKS")"
    start_loop
    tell go
    await tool_delta
    exec {FROM}<&-
    wait "$LOOP" || true
    stored 'last | .type == "tool_result" and .is_error'
    start_loop
    tell go
    await tool_delta
    kill -TERM "$LOOP"
    end_loop 143
    holds 'last.subtype == "cancelled"' "$EVENTS"
}

@test "a client that stops reading is dropped, and holds up nobody" {
    model chat "{\"text\":\"$(printf '%01000000d' 0)\",\"times\":-1,\"calls\":[{\"name\":\"bash\",\"input\":{\"command\":\"echo >>n; wc -l n\"}}]}"
    config 'max_turns: 10'
    start_loop "$OPEN"
    await session
    mkfifo unread
    exec {UNREAD}<>unread
    { echo '{"type":"sync"}'; user go; } >commands
    background python3 "$BATS_TEST_DIRNAME/client.py" "$SOCKET" <commands >unread
    grep -qm1 error_max_turns <&"$FROM"
    background cat <&"$UNREAD" >got
    eventually gone "${STARTED[-2]}"
    run -1 grep -q error_max_turns got
}

@test "with once, the loop leaves after its run though stdin is open, and serves what came meanwhile" {
    model chat "$(held one)" "$(says two)"
    start_loop '"once":true'
    tell go
    await text_delta
    tell more
    await status '"more"'
    touch "$SCRATCH/go"
    cat <&"$FROM" >>"$EVENTS"
    wait "$LOOP"
    holds 'map(select(.type == "result").result) == ["one", "two"]' "$EVENTS"
}
