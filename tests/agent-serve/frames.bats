#!/usr/bin/env bats
load ../support/common
load helpers

@test "a run that plans, spawns two children at once and ticks off its todos comes as frames" {
    planned_run
    serve --plan
    session
    run -0 talk session_sync "$(message 'do both')" stream_end
    holds 'map(select(.type == "planning_status") | [.phase, .is_subagent]) == [[1, false], [3, false]]'
    holds 'map(select(.type == "plan_ready").plan) == ["1. AGENT: left\n2. AGENT: right"]'
    holds 'map(select(.type == "todo_updated").tasks | map(.status)) ==
        [["pending", "pending"], ["done", "pending"], ["done", "done"]]'
    holds 'map(select(.type == "tool_started") | [.tool, .is_subagent]) | .[:4] ==
        [["spawn_agent", false], ["spawn_agent", false], ["bash", true], ["bash", true]]'
    holds 'map(select(.type == "tool_call")) | all(.success) and (map(.parent_call_id | values) | unique | length == 2)
        and map(.metadata.step_text | values) == ["AGENT: left", "AGENT: right"]
        and (map(.args.task | values) | sort) == ["left job", "right job"]'
    holds 'map(select(.type == "turn_thinking") | [.thinking, .is_subagent]) == [["hmm", true]]'
    holds '(map(select(.type == "stream_delta").delta) | add) == "both done" and
        (.[-1] | .content == "both done" and .tool_call_count == 4 and .token_count > 0 and .message_index == 9)'
    run -0 api GET "/sessions/$ID"
    holds '.[0].messages | length == 10 and .[1].is_plan and .[2].role == "system"'
}

@test "a run goes on without its client, which gets the turn so far when it is back" {
    model chat '{"thinking":"let me see","text":"abcdefgh","pieces":8,"hold":-4,"until":"'"$WORK/go"'"}'
    serve --heartbeat 1
    session
    run -0 talk "$(message hi '{id: "m1"}')" stream_delta
    holds 'map(.type) - ["model_info", "heartbeat"] | .[-2] == "thinking_end"
        and .[:4] == ["session_sync", "message_ack", "stream_start", "thinking_delta"]'
    run -0 talk "$(message hi '{id: "m1"}')" message_ack "$(message other)" error heartbeat '!touch go' stream_end
    holds '(map(.type) - ["heartbeat"])[0] == "stream_start" and map(select(.type == "thinking_delta").delta) == ["let me see"]
        and (map(select(.type == "stream_delta").delta) | add) == "abcdefgh"
        and any(.type == "model_info" and .model == "scripted") and any(.duplicate) and any(.kind == "busy")'
    holds 'length == 1' "$REQUESTS"
}

@test "a reply is stopped, retried and failed in the open" {
    model chat '{"text":"never ends","hang":2}' '{"text":"torn off","cut":2}' "$(says whole)" \
        '{"status":401,"body":{"error":{"message":"bad key"}}}'
    config 'retry_delay: 0'
    serve
    session
    talk "$(message one)" stream_delta '{"type":"stop"}' stream_stopped >stopped
    holds 'all(.type != "error")' stopped
    run -0 talk "$(message two)" stream_end
    holds '.[(map(.type) | rindex("stream_start")):] | any(.type == "retry") and (map(.delta | values) | add) == "whole"'
    run -0 talk "$(message three)" stream_end
    holds 'map(select(.type == "error").kind) == ["auth"] and .[-1].is_error'
}

@test "compaction is announced, and changes the context but not the history" {
    model chat "$(says "$(seq 3000)")" "$(says second)" "$(says 'the gist')"
    config 'context_window: 8000' 'auto_compact: false'
    serve
    session
    run -0 talk "$(message one)" stream_end "$(message two)" stream_end '{"type":"compact"}' context_compressed
    holds 'any(.type == "compression_started") and (.[-1] | .messages_before > .messages_after and (.summary | contains("the gist")))'
    run -0 api GET "/sessions/$ID"
    holds '.[0].messages | length == 5 and .[4].is_compression'
    run -0 api GET "/sessions/$ID/context"
    holds '.[0].messages | length < 5 and .[0].is_summary'
}

@test "a permission question waits for its answer, through a reconnection" {
    model chat "$(calls bash '{"command":"touch yes"}')" "$(calls bash '{"command":"touch no"}')" "$(says over)"
    serve --permission-mode ask
    session
    run -0 talk "$(message go)" permission_request
    holds '.[-1] | .tool == "bash" and .args.command == "touch yes" and .call_id'
    [[ ! -e yes ]]
    run -0 talk permission_request allow permission_request deny stream_end
    holds 'map(select(.type == "permission_resolved").decision) == ["allow", "deny"]'
    [[ -e yes && ! -e no ]]
}

@test "a bad frame gets an error that says why, and images are checked" {
    png=iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==
    model chat "$(says fine)"
    serve
    session
    run -0 talk '>not json' error '>[]' error '> ' error '{"type":"set"}' error "$(message ' ')" error \
        '{"type":"message","content":7}' error '{"type":"permission_response"}' error \
        "$(message x '{images: ["aGVsbG8="]}')" error "$(message x "{images: [range(11) | \"$png\"]}")" error \
        "$(message x '{id: ""}')" error \
        "$(message x "{images: [\"data:image/png;base64,$png\"]}")" stream_end
    holds 'map(select(.type == "error").message) | length == 10 and (.[3] | contains("no frame"))
        and (.[7] | contains("PNG")) and (.[8] | contains("10 images"))'
    holds 'length == 1 and (.[0].turns | map(select(.role == "image")) | length == 1)' "$REQUESTS"
}

@test "after a restart every session opens, with its profile, and a resend is still not run" {
    model chat '{"text":"noted","times":2}' '{"text":"cut short","hang":2}' '{"text":"again","times":-1}'
    serve
    ids=()
    for profile in default explore; do
        session "{\"profile_id\":\"$profile\"}"; ids+=("$ID")
        talk "$(message hi '{id: "m1"}')" stream_end >/dev/null
    done
    session; ids+=("$ID")
    talk "$(message hi '{id: "m1"}')" stream_delta "!kill -KILL $SERVER" closed >/dev/null
    session_is_free() { agent-session name "$1" free 2>/dev/null; }
    for ID in "${ids[@]}"; do eventually session_is_free "$ID"; done
    serve
    for ID in "${ids[@]}"; do
        run -0 talk "$(message hi '{id: "m1"}')" message_ack "$(message more)" stream_end
        holds '.[0].type == "session_sync" and any(.duplicate) and .[-1].content == "again"'
    done
    holds 'map(.tools | index("write") != null) == [true, false, true, true, false, true]' "$REQUESTS"
    run -0 talk session_sync "!kill $SERVER" closed
    holds '.[-1].code == 1001'
    wait "$SERVER"
}

@test "a session that another program runs is joined, and not taken from it" {
    model chat "$(says first)" "$(says second)"
    mkfifo commands
    exec 5<>commands
    background agent-loop <commands >events
    echo '{"type":"user","text":"one"}' >&5
    eventually grep -q '"type":"result"' events
    ID=$(jq -r 'select(.type == "result").session_id' events)
    serve
    run -0 talk "$(message two)" stream_end
    holds '.[-1] | .content == "second" and .message_index == 3'
    [[ $(status_of DELETE "/sessions/$ID") == 409 ]]
    kill "$SERVER"; wait "$SERVER"
    run ! gone "$PID"
}

@test "a client that is cut off at 100 moments, and resends, has the stored transcript every time" {
    model chat "$(jq -nc '{text: ([range(60)] | join(" é ")), pieces: 40, times: -1}')"
    serve
    run -0 "$HERE/cuts" frames "$PORT" 100
    holds ".[-1] | .cuts == 100 and .messages == $(wc -l <"$REQUESTS")"
}
