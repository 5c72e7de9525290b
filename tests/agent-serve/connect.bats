#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets ID for itself
load ../support/common
load helpers

prepare() { config 'reconnect_delay: 0.01'; }

# The client has neither the server's folder nor its model.
remote() { (cd "$SCRATCH" && env -u AGENT_BASE_URL -u AGENT_API_KEY -u AGENT_MODEL agent --server "$URL" -pn "$@"); }

# Starts the way back to records, as a front end does.
front_end() {
    mkfifo commands; exec 5<>commands
    background agent-serve --connect "$URL" <commands >events 5>&-
    tell '{"type":"configure","can_ask":true}'
}
tell() { printf '%s\n' "$@" >&5; }
heard() { jq -es "$1" events >/dev/null 2>&1; }
results() { eventually heard "map(select(.type == \"result\")) | length == $1"; }

@test "agent -p works on the server's folder, and continues, forks and names its sessions" {
    model chat "$(calls write '{"path":"made","content":"x"}')" "$(says one)" '{"text":"more","times":-1}'
    serve
    run -0 remote --name first 'make it'
    [[ $output == one && -e $WORK/made ]]
    ID=$(api GET /sessions | jq -er '.[] | select(.name == "first").session_id')
    run -0 remote -c -m other --output json again
    holds ".[0] | .session_id == \"$ID\" and .result == \"more\""
    run -0 remote --session "${ID:0:30}" --output ndjson again
    holds 'any(.state == "connected") and any(.type == "text_delta") and .[-1].type == "result"'
    remote --fork "$ID" --session-id copy --profile explore again
    AGENT_SERVER=$URL agent -pn --session copy again
    holds 'map([.body.model, (.turns | length), (.tools | index("write") != null)])[2:] ==
        [["other", 5, true], ["scripted", 7, true], ["scripted", 9, false], ["scripted", 11, false]]' "$REQUESTS"
}

@test "a planned run with two children reaches the client as the loop's own records" {
    planned_run
    serve
    run -0 remote --plan --output ndjson 'do both'
    holds 'any(.type == "plan") and (map(select(.type == "subagent").id) | unique | length == 2)
        and (map(select(.type == "todos"))[-1].tasks | all(.status == "done")) and .[-1].result == "both done"'
}

@test "a client cannot widen the server's settings, and a question with nobody to ask is a no" {
    model chat "$(calls bash '{"command":"touch no"}')" "$(says refused)" "$(calls ls '{}')"
    serve --max-cost 0
    for flags in '--sandbox off' "--base-url $URL" "--allow-write $HOME" '--max-cost 9' --no-hooks -a; do
        # shellcheck disable=SC2086 # a flag and its value
        run -3 remote $flags hi
        [[ $output == *"a client cannot set"* ]]
    done
    run -2 remote --profile nobody hi
    run -0 remote --permission-mode ask hi
    [[ $output == refused && ! -e no ]]
    run -4 remote --max-turns 1 hi
    run -0 agent-serve --connect "$URL" <<<'{"type":"set","settings":{"stages":{"tool":["sh"]}}}
        {"type":"open","mode":"import","path":"../outside"}'
    holds 'map(select(.type == "error").kind) == ["policy", "policy"]'
}

@test "a client's profile only narrows, its model never steers the key, and a lost profile only reads" {
    model chat '{"text":"ok","times":-1}'
    config 'profiles: {wild: {sandbox: off}, reader: {tools: [read]}}'
    serve --profile explore
    for profile in wild default; do
        run -3 remote --profile "$profile" hi
        [[ $(status_of POST /sessions -d "{\"profile_id\":\"$profile\"}") == 403 ]]
    done
    run -0 api GET /agents/profiles
    holds '.[0] | map(.id) == ["explore"]'
    serve --idle 0
    run -3 remote --profile wild hi
    remote --profile reader --session-id kept hi
    eventually test ! -e "$STATE/kept.sock"
    : >"$CONFIG/config.yaml"
    serve
    run -0 remote --session kept hi
    [[ $output == *"without its profile"* ]]
    holds '.[1].tools | index("grep") and (index("write") | not)' "$REQUESTS"

    unset AGENT_BASE_URL
    serve
    run -3 agent-serve --connect "$URL" --model another <<<'{"type":"sync"}'
    [[ $output == *"which vendor"* ]]
}

@test "the token comes from a variable or a file, and a server out of reach is a plain error" {
    model chat '{"text":"in","times":2}'
    AGENT_SERVER_TOKEN=sesame serve --allow-remote
    run -1 remote hi
    [[ $output == *AGENT_SERVER_TOKEN* ]]
    AGENT_SERVER_TOKEN=wrong run -1 remote hi
    AGENT_SERVER_TOKEN=sesame run -0 remote hi
    printf '\xef\xbb\xbfsesame\r\n' >"$CONFIG/token"; config "server_token_file: $CONFIG/token"
    run -0 agent --server "$URL/elsewhere" --ws-url "ws://localhost:$PORT/" -pn hi
    run -2 agent --server "$URL?token=sesame" -pn hi
    run -2 agent --server "localhost:$PORT" -pn hi
    kill "$SERVER"; wait "$SERVER"
    run -1 remote hi
    [[ $output == *"cannot reach agent-serve at $URL"* ]]
}

@test "a front end loads history and todos, answers questions and switches sessions" {
    model chat "$(calls todo '{"op":"set","tasks":[{"text":"a","status":"done"}]}')" "$(says one)" \
        "$(calls bash '{"command":"touch yes"}')" "$(says two)" "$(says three)"
    serve --permission-mode ask
    remote --session-id old hi
    front_end
    tell '{"type":"open","mode":"resume","id":"nowhere"}' '{"type":"open","mode":"resume","id":"old"}' \
        '{"type":"history"}' '{"type":"sync"}' '{"type":"user","text":"go"}'
    eventually heard 'any(.type == "question")'
    tell "$(jq -c 'select(.type == "question") | {type: "answer", id, decision: "allow"}' events)"
    results 1
    tell '{"type":"open","mode":"new"}' '{"type":"user","text":"fresh"}'
    results 2
    tell '{"type":"list_sessions"}'
    exec 5>&-
    wait "$PID"
    [[ -e yes ]]
    holds 'map(select(.type == "error").kind) == ["not_found"] and (map(.record.type | values) | index("tool_result"))
        and map(select(.type == "session").created) == [true, false, false, true]
        and any(.type == "todos") and (.[-1].sessions | length == 2)
        and (map(select(.type == "result").session_id) | .[0] == "old" and .[1] != "old")' events
}

@test "across a restart the client backs off, tells of the broken run, and sends what was typed meanwhile" {
    model chat '{"text":"cut short","hang":2}' "$(says back)"
    serve
    front_end
    tell '{"type":"user","text":"one"}'
    eventually heard 'any(.type == "text_delta")'
    kill "$SERVER"; wait "$SERVER"
    eventually heard 'map(.delay_ms | values)[:4] == [10, 20, 40, 80]'
    tell '{"type":"user","text":"meanwhile"}'
    serve --port "$PORT"
    results 2
    holds 'map(select(.type == "result") | [.is_error, .result]) | .[0][0] and .[1] == [false, "back"]' events
    holds 'map(select(.type == "session")) | length == 1' events
    agent-session show | jq -c 'select(.type != "session") | del(.time)' >stored
    jq -c 'select(.type == "user" or .type == "assistant") | del(.time)' events | diff stored -
}

@test "by default the first delay is a second, and no delay is over thirty" {
    model chat
    for pair in :1000 'reconnect_delay: 45:30000'; do
        echo "${pair%:*}" >"$CONFIG/config.yaml"
        rm -f commands
        serve
        front_end
        eventually heard 'any(.type == "status")'
        kill -KILL "$SERVER"
        eventually heard "any(.state == \"reconnecting\" and .delay_ms == ${pair##*:})"
        tell '{"type":"quit"}'
        wait "$PID"
    done
}

@test "Ctrl+C cancels the run on the server" {
    model chat '{"text":"never ends","hang":2}'
    serve
    background agent --server "$URL" -pn --output ndjson hi >events
    eventually heard 'any(.type == "text_delta")'
    kill -TERM "$PID"
    wait "$PID" || [[ $? == 143 ]]
    holds '.[-1].subtype == "cancelled"' events
}

@test "a run that the server ends is a failure with its cause, and no interrupt" {
    model chat '{"text":"never ends","hang":2,"times":-1}'
    ended_by() {
        local status=0
        background agent --server "$URL" --session-id "$1" -pn --output ndjson hi >events 2>said
        eventually heard 'any(.type == "text_delta")'
        "${@:3}"
        wait "$PID" || status=$?
        cat said
        ((status == 1))
        [[ $(<said) == *"$2"* ]]
        holds ".[-1] | .subtype == \"error_during_execution\" and .session_id == \"$1\" and has(\"usage\")
            and (.error.message | contains(\"$2\"))" events
    }
    serve
    ended_by one 'has been deleted' api DELETE /sessions/one
    ended_by two 'the server was stopped' kill "$SERVER"
}

@test "a note of a newer release, or a damaged one, is left alone and keeps its session closed" {
    model chat "$(says never)"
    serve
    session '{"profile_id":"explore"}'
    local note=$HOME/.local/state/agent/serve/sessions/$ID.json
    for pair in 'newer release:{"version":2,"profile":"explore"}' 'damaged:{"vers'; do
        echo "${pair#*:}" >"$note"
        run -1 remote --session "$ID" hi
        [[ $output == *"${pair%%:*}"* ]]
        [[ $(status_of POST "/sessions/$ID/pin" -d '{"pinned":true}') == 500 ]]
        [[ $(<"$note") == "${pair#*:}" ]]
        api GET /sessions | grep -q "$ID"
    done
}

@test "a record and a history that are larger than every queue arrive whole" {
    model chat "$(says big)"
    config 'auto_compact: false'
    agent-session new long
    head -c 200000 /dev/zero | tr '\0' x | jq -Rc 'range(60) as $n | {type: "user", text: .}' | agent-session append long >/dev/null
    head -c 10000000 /dev/zero | tr '\0' y | jq -Rc '{type: "user", text: .}' >question
    serve
    echo '{"type":"configure","open":{"mode":"resume","id":"long"}}
        {"type":"history"}' | agent-serve --connect "$URL" >events
    [[ $(grep -c '"type":"past"' events) == 60 ]]
    agent-serve --connect "$URL" <question >events
    holds '.[-1].result == "big" and map(select(.type == "user").text | length) == [10000000]' events
}

@test "a client that is cut off at 100 moments has the stored transcript every time" {
    model chat "$(jq -nc '{text: ([range(60)] | join(" é ")), pieces: 40, times: -1}')"
    echo 'reconnect_delay: 0' >"$CONFIG/config.yaml"
    serve
    run -0 "$HERE/cuts" records "$PORT" 100
    holds ".[-1] | .cuts == 100 and .messages == $(wc -l <"$REQUESTS")"
}

@test "a client that stops reading holds up no run, and catches up from the stored messages" {
    head -c 1000000 /dev/zero | tr '\0' x | jq -Rc '{text: ., pieces: 50, times: 7}' >"$SCRATCH/reply"
    model chat "$(says first)" "$(<"$SCRATCH/reply")"
    config 'auto_compact: false'
    serve
    front_end
    tell '{"type":"user","text":"one"}'
    results 1
    ID=$(jq -r 'select(.type == "result").session_id' events)
    kill -STOP "$PID"
    steps=()
    for _ in {1..7}; do steps+=("$(message more)" stream_end); done
    talk "${steps[@]}" >/dev/null
    kill -CONT "$PID"
    caught_up() { [[ $(grep -c '^{"type":"assistant"' events) == 8 ]]; }
    eventually caught_up
    exec 5>&-
    wait "$PID"
    grep -q reconnecting events
    caught_up
    holds 'map(select(.type == "result"))[-1] | .usage.output > 0 and .num_turns > 0' events
    [[ $(grep -c '^{"type":"user"' events) == 8 ]]
}

@test "over TLS the server's certificate must be trusted, and be for that name" {
    model chat "$(says secure)"
    serve
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
        -addext subjectAltName=DNS:localhost -keyout key -out certificate 2>/dev/null
    background "$HERE/tls" "$PORT" certificate key >door 2>/dev/null
    eventually test -s door
    secure=$(<door)
    mkdir ../share; cp certificate "../share/$(openssl x509 -hash -noout -in certificate).0"
    run -1 agent --server "https://localhost:$secure" -pn hi
    SSL_CERT_FILE=certificate run -1 agent --server "https://127.0.0.1:$secure" -pn hi
    SSL_CERT_FILE=certificate run -0 agent --server "https://localhost:$secure" -pn hi
    [[ $output == secure ]]
}

@test "a client may name the server's own sandbox and permission mode, and no wider one" {
    model chat "$(says hello)"
    serve --sandbox read-only --permission-mode ask
    run -3 remote --sandbox workspace hi
    run -3 remote --permission-mode auto hi
    serve
    run -0 remote --sandbox workspace --permission-mode auto hi
}
