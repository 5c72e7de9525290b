#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # session() sets ID anew in each test
load ../support/common
load helpers

@test "profiles and tools are those that a session would get" {
    model chat
    config 'profiles: {careful: {description: Plans first, model: big, plan: true, tools: [read]}}'
    serve
    run -0 api GET /health
    holds '. == [{status: "ok"}]'
    run -0 api GET /agents/profiles
    holds '.[0] | map(.id) == ["default", "explore", "careful"] and .[0].model == "scripted"
        and .[0].llm_backend == "chat" and (.[0].tools | index("write")) and (.[1].tools | index("write") | not)
        and (.[2] | .description == "Plans first" and .tools == ["read"] and .planning_enabled)'
    run -0 api GET /agents/tools
    holds '.[0] | all(.description and .parameters.type == "object") and (map(.name) | contains(["edit", "todo", "spawn_agent"]))'
}

@test "sessions are made, listed, read, named, pinned and deleted" {
    model chat "$(calls todo '{"op":"set","tasks":[{"text":"a","status":"done"},{"text":"b","status":"skipped"}]}' | jq -c '.thinking = "hm"')" \
        "$(says "$(printf 'é%.0s' {1..70})end")" "$(says '"A fine name"')" "$(says 'Another')"
    config 'context_window: 50000'
    serve --idle 0
    [[ $(status_of POST /sessions -d '{"profile_id":"nobody"}') == 404 ]]
    [[ $(status_of POST /sessions -d '[') == 400 && $(status_of POST /sessions) == 201 ]]
    session '{"profile_id":"explore"}'
    [[ $ID =~ ^[0-9a-f-]{36}$ && $(status_of POST "/sessions/$ID/generate-name") == 409 ]]
    talk "$(message hello)" stream_end "!curl -sf -X POST $URL/sessions/$ID/generate-name >named"
    holds '.[0].name == "A fine name"' named
    holds '.[0].tools | index("write") | not' "$REQUESTS"

    run -0 api GET "/sessions/$ID"
    holds '.[0] | .profile_id == "explore" and .name == "A fine name" and .max_context_tokens == 50000
        and .context_token_count > 0 and .created_at <= .last_active and (.messages |
        map(.role) == ["user", "assistant", "tool", "assistant"] and all(.created_at) and .[0].content == "hello"
        and .[1].thinking == "hm" and .[1].tool_calls[0].arguments.op == "set"
        and (.[3] | .tool_call_count == 1 and .token_count == 30 and .elapsed_seconds >= 0))'
    run -0 api GET "/sessions/$ID/context"
    holds '.[0].messages | map(.role) == ["user", "assistant", "tool", "assistant"]'
    run -0 api GET "/sessions/$ID/todos"
    holds '.[0].tasks[1] == {index: 2, text: "b", status: "skipped", validation: null}'
    run -0 api GET /sessions
    holds '.[0] | length == 2 and .[1].name == null and (.[0] | .message_count == 4 and .pinned == false
        and (.preview | length == 60 and endswith("éend")))'
    api POST "/sessions/$(jq -r '.[1].session_id' <<<"$output")/pin" -d '{"pinned":true}'
    run -0 api GET /sessions
    holds '.[0] | map([.pinned, .message_count]) == [[true, 0], [false, 4]]'

    eventually test ! -e "$STATE/$ID.sock"
    api POST "/sessions/$ID/generate-name"
    [[ $(agent-session list) == *"[Another]"* ]]
    run -0 talk session_sync "!curl -sf -X DELETE $URL/sessions/$ID >/dev/null" closed
    holds '.[-1].code == 4004'
    for route in "" /context /todos; do [[ $(status_of GET "/sessions/$ID$route") == 404 ]]; done
    [[ $(status_of DELETE "/sessions/$ID") == 404 && $(agent-session list) != *"$ID"* ]]
}

@test "a list reads only the sessions that have changed, and a session is exported" {
    model chat "$(says first)" "$(says '<b>second')"
    serve
    agent -pn --session-id old hi
    file=$(agent-session path old)
    touch -d 2020-01-01 "$file"
    api GET /sessions
    sed -i s/first/FIRST/ "$file"; touch -d 2020-01-01 "$file"
    run -0 api GET /sessions
    holds '.[0][0] | .preview == "first" and .message_count == 2'
    agent -pn --session old again
    run -0 api GET /sessions
    holds '.[0][0] | .preview == "<b>second" and .message_count == 4'

    [[ $(api GET /sessions/old/export) == "$(agent-session export old --format html)" ]]
    [[ $(status_of GET '/sessions/old/export?format=pdf') == 400 && $(status_of GET /sessions/ol/export) == 404 ]]
}

@test "another folder's sessions are out of sight" {
    model chat
    mkdir ../other; (cd ../other; agent-session new theirs); ID=theirs
    serve
    [[ $(api GET /sessions) == "[]" && $(status_of GET "/sessions/$ID") == 404 ]]
    run -0 talk closed
    holds '.[0].code == 4004'
    run -1 agent --server "$URL" --session "$ID" -pn hi
    [[ $output == *"no session"* ]]
    run -2 agent --server "$URL" --session-id "$ID" -pn hi

    mkfifo commands; exec 5<>commands
    background env -C ../other agent-loop <commands >events
    echo '{"type":"configure","open":{"mode":"resume","id":"theirs"}}' >&5
    eventually test -S "$STATE/theirs.sock"
    run -2 agent --server "$URL" --session-id "$ID" -pn hi
    [[ $output == *"another folder"* ]]
}

@test "uploads and attachments stay in their session's folder, which tools only read" {
    local folder=$HOME/.cache/agent/uploads
    model chat "$(calls bash "{\"command\":\"cat $folder/*/a*.txt; cat $folder/*/theirs; ln -s $WORK $folder/link\"}")" "$(says seen)"
    serve
    session; other=$(api POST "/sessions/$ID/files?name=theirs" -d secret | jq -r .path)
    session
    printf 'one\r\n--\0two' >'a b.txt'
    run -0 api POST "/sessions/$ID/files" -F note=x -F 'file=@a b.txt'
    holds ".[0] | .path == \"$folder/$ID/a b.txt\" and .size == 11"
    cmp 'a b.txt' "$folder/$ID/a b.txt"
    run -0 api POST "/sessions/$ID/files?name=a%20b.txt" -d second
    holds '.[0].name == "a b-2.txt"'
    for name in ../up "$SCRATCH/up" .. 'a\b' ''; do
        [[ $(status_of POST "/sessions/$ID/files" -F "file=@a b.txt;filename=\"$name\"") == 400 ]]
    done
    [[ $(status_of POST "/sessions/$ID/files?name=..%2Fup" -d x) == 400 ]]
    [[ $(status_of POST "/sessions/none/files?name=up" -d x) == 404 ]]
    [[ $(find "$SCRATCH" -name up) == "" ]]

    ln -s "$WORK/a b.txt" "$folder/$ID/link"
    steps=()
    for path in "$WORK/a b.txt" "$other" "$folder/$ID/../$(basename "${other%/*}")/theirs" link . ""; do
        steps+=("$(message look "{files: [{path: \"$path\"}]}")" error)
    done
    run -0 talk "${steps[@]}" "$(message look '{files: [{name: "x", path: "a b-2.txt"}]}')" stream_end
    holds 'map(select(.type == "error").kind) == [range(6) | "policy"]'
    holds 'map(select(.type == "tool_call"))[0].result | startswith("second") and (.[20:] | contains("denied"))'
    holds 'map(select(.type == "tool_call"))[0].result | split("theirs: Permission denied") | length == 2'
    holds ".[0].turns[0].text == \"look\n\nAttached files:\n- $folder/$ID/a b-2.txt\"" "$REQUESTS"
    api DELETE "/sessions/$ID"
    [[ ! -e $folder/$ID && -e "a b.txt" ]]
}

# each_route EXPECTED [CURL-OPTION]...: refused or admitted.
each_route() {
    local route code upgrade=(-H 'Connection: Upgrade' -H 'Upgrade: websocket' -H 'Sec-WebSocket-Version: 13'
        -H 'Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==')
    while read -r method route; do
        route=${route/:id/none}
        if [[ $method == WS ]]; then code=$(status_of GET "$route" "${upgrade[@]}" "${@:2}" -I || true); else
            code=$(status_of "$method" "$route" "${@:2}")
        fi
        [[ $1 == refused && $code == 403 || $1 == admitted && $code =~ ^(101|20.|400|404)$ ]] ||
            { echo "$method $route: $code" && return 1; }
    done <"$SCRATCH/routes"
}

@test "tools that are running already can read the first upload" {
    model chat "$(calls bash '{"command":"true"}')" "$(says ready)" \
        "$(calls bash '{"command":"cat ~/.cache/agent/uploads/*/late"}')" "$(says seen)"
    serve
    session
    run -0 talk "$(message one)" stream_end "!curl -so /dev/null $URL/sessions/$ID/files?name=late -d arrived" \
        "$(message two)" stream_end
    holds 'map(select(.type == "tool_call").result)[-1] | contains("arrived")'
}

@test "the access rule holds on every route and on both WebSockets" {
    sed -n 's/^    { "\([A-Z]*\)", "\(\/[^"]*\)".*/\1 \2/p' "$ROOT/cmd/agent-serve/main.c" >"$SCRATCH/routes"
    (($(wc -l <"$SCRATCH/routes") >= 14))
    model chat
    serve
    token=$(<"$STATE/serve/token")
    [[ $(stat -c %a "$STATE/serve/token") == 600 ]]
    each_route admitted
    each_route refused -H "Origin: $URL"
    each_route refused -H 'Sec-Fetch-Site: none' -H 'Authorization: Bearer wrong'
    each_route refused -H 'Origin: http://elsewhere.example' -H "Authorization: Bearer $token"
    each_route refused -H 'Host: elsewhere.example' -H "Authorization: Bearer $token"
    serve --allow-remote
    each_route refused
    each_route admitted -H "Authorization: Bearer $token"
    run -2 agent-serve --host 0.0.0.0 --port 0
    [[ $output == *--allow-remote* ]]
}

@test "a tool reaches neither the server's port nor its token" {
    model chat "$(calls bash "{\"command\":\"env; cat $STATE/serve/token; curl -sS \$(cat address)/health\"}")" "$(says no)"
    AGENT_SERVER_TOKEN=hush-hush serve --allow-host localhost
    echo "$URL" >address
    session
    run -0 talk "$(message try)" stream_end
    holds 'map(select(.type == "tool_call"))[0] | .success == false and (.result | test("hush|\"ok\"") | not)'
}

@test "a name that a live session cannot store is an error, and no endless wait" {
    model chat "$(says hi)" "$(says Name)"
    serve
    session
    cat >rename <<END
writer=\$(find /proc/[0-9]*/fd -lname "*/$ID.jsonl" 2>/dev/null | cut -d/ -f3 | head -1)
prlimit --pid "\$writer" --fsize=1
curl -sm 30 -X POST $URL/sessions/$ID/generate-name >answer
END
    talk "$(message hello)" stream_end '!sh rename'
    grep -q 'File too large' answer
}
