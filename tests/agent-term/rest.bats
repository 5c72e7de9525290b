#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load term

prepare() { echo 'PS1="$ "' >"$HOME/.bashrc"; }

# api METHOD PATH [BODY [CURL_ARGUMENT...]]: sets output to the answer, and CODE to its status.
api() {
    output=$(curl -s -w '%{http_code}' -X "$1" "$API$2" ${3:+-H 'Content-Type: application/json' -d "$3"} "${@:4}")
    CODE=${output: -3} output=${output%???}
    echo "$CODE ${output:0:1000}"
}
data() { [[ $CODE == 200 ]] && holds ".[0] | .success and (.data | $1)"; }
refused() { [[ $CODE == "$1" ]] && holds ".[0] | .success == false and .error.code == \"$2\" and .error.message != \"\""; }
create() { api POST /terminals "{\"userId\":\"ann\",\"cwd\":\"$WORK\"${1-}}" && T=/terminals/$(jq -r .data.terminalId <<<"$output"); }
input() { api POST "$T/input" "$(jq -nc --arg input "$1" '{userId: "ann", $input}')"; }
finish() { input "$1" && api GET "$T/wait?userId=ann&maxLines=1"; }
look() { api GET "$T/output?userId=ann&$1"; }

@test "a client creates, lists, types, reads in every mode, counts, resizes and deletes" {
    serve
    create ',"cols":100,"env":{"GREETING":"hi"}'
    data ".pid > 1 and .shell == \"/bin/bash\" and .cwd == \"$WORK\" and .status == \"active\" and
        (.created | test(\"^....-..-..T..:..:..[.]...Z$\"))"
    api GET '/terminals?userId=ann'
    data '.count == 1 and (.terminals[0] | .id == .terminalId and .lastActivity)'
    api GET '/terminals?userId=bob'
    data '. == {terminals: [], count: 0}'
    api GET /health
    holds '.[0] | .status == "healthy" and .activeTerminals == 1 and .data.version == .version and .uptime >= 0'

    input 'seq 200'
    holds '.[0] | keys == ["message", "success"]'
    api GET "$T/wait?userId=ann"
    data '.reason == "command" and .exitCode == 0'
    eventually shows "${T##*/}" '^\$$'
    look clean=true
    data '(.output | split("\n")) == ["$ seq 200", (range(1; 201) | tostring), "$"] and .nextReadFrom == 201 and
        .totalLines == 202 and .stats.linesShown == 202 and .stats.totalBytes == (.output | length) and
        .stats.estimatedTokens == (.output | length / 4 | ceil) and (.truncated or .hasMore | not) and
        (.status | .hasPrompt and .promptLine == "$" and .lastCommand == "seq 200" and (.isRunning | not))'
    look 'mode=head&headLines=2&since=5'
    data '.output == "5\n6\n... [195 lines omitted] ..." and .truncated and .hasMore and .nextReadFrom == 7 and .stats.linesOmitted == 195'
    look 'mode=tail&tailLines=2&clean=true'
    data '.output == "... [200 lines omitted] ...\n200\n$"'
    look 'mode=head-tail&headLines=1&tailLines=1&clean=true'
    data '.output == "$ seq 200\n\n... [200 lines omitted] ...\n\n$"'
    look 'mode=head-tail&since=150&clean=true'
    data '.stats.linesShown == 52 and (.truncated | not)'
    look 'maxLines=2&clean=true'
    data '.output == "200\n$" and .hasMore'
    look 'maxLines=2&since=10'
    data '.output == "10\n11" and .hasMore and .nextReadFrom == 12'
    look since=999
    data '.output == "" and .nextReadFrom == 999'
    look mode=screen
    data '.output | split("\n") | length == 24 and .[-2] == "200"'
    api GET "$T/stats?userId=ann"
    data '.totalLines == 202 and .bufferSize == 202 and .oldestLine == 0 and .newestLine == 201 and .isActive'

    api PUT "$T/resize" '{"userId":"ann","cols":90,"rows":33}'
    finish 'printf "\e[31m%s\e[0m\n" "$GREETING $(stty size)"'
    look since=202
    data '.output | contains("\u001b[31mhi 33 90\u001b[0m\n")'
    input 'echo up; sleep 999'
    api GET "$T/wait?userId=ann&pattern=%5Eup"
    data '.reason == "pattern" and .match == "up" and .status.pendingCommand == "echo up; sleep 999"'
    api GET "$T/wait?userId=ann&timeout=1"
    data '.reason == "timeout"'
    eventually pgrep -s "$(agent-term list --json | jq .terminals[0].pid)" -x sleep
    finish $'\003'
    data '.exitCode == 130'

    finish 'exit 9'
    api GET "$T?userId=ann"
    data '.status == "terminated" and .exitCode == 9'
    input ls
    refused 409 TERMINAL_INACTIVE
    api DELETE "$T" '{"userId":"ann","signal":"SIGKILL"}'
    look
    refused 404 TERMINAL_NOT_FOUND
}

@test "bad requests get JSON errors, and the service lives on" {
    serve --max-terminals 1
    for body in '{' '[]' '{"cwd":"/"}' '{"userId":"ann"}' '{"userId":"ann","cwd":"/no/such"}' \
        '{"userId":"ann","cwd":"/tmp","cols":0}' '{"userId":"ann","cwd":"/tmp","env":{"A":1}}'; do
        api POST /terminals "$body"
        refused 400 INVALID_INPUT
    done
    create ',"shell":"/no/shell"'
    refused 500 CREATE_FAILED
    create ',"settings":{"sandbox":"off"},"flags":{"sandbox":"off"}'
    finish 'touch ../outside'
    data '.exitCode == 1'
    for query in mode=all since=-1 maxLines=many clean=perhaps; do
        look "$query"
        refused 400 INVALID_INPUT
    done
    input ''
    refused 400 INVALID_INPUT
    api DELETE "$T?userId=ann&signal=SIGNOPE"
    refused 400 INVALID_INPUT
    api GET "$T/output?userId=bob"
    refused 404 TERMINAL_NOT_FOUND
    api GET /nowhere
    refused 404 NOT_FOUND
    api POST "$T/input" '' -d '{"userId":"ann","input":"ls"}'
    refused 400 INVALID_INPUT
    head -c 11M /dev/zero | tr '\0' x >big
    api POST "$T/input" @big
    refused 413 INVALID_INPUT
    api POST /terminals "{\"userId\":\"ann\",\"cwd\":\"$WORK\"}"
    refused 429 TOO_MANY_TERMINALS
    run -28 curl -s -m 0.1 "$API$T/wait?userId=ann&pattern=never&untilEnd=false"
    finish true
    data '.exitCode == 0'
}

@test "a foreign Origin, a foreign Host, a browser with no token and a terminal's own shell are refused" {
    serve
    api GET /health '' -H 'Origin: http://evil.example' -H "Authorization: Bearer $TOKEN"
    refused 403 FORBIDDEN
    api GET /health '' -H 'Host: evil.example'
    refused 403 FORBIDDEN
    api GET /health '' -H 'Sec-Fetch-Site: none'
    refused 403 FORBIDDEN
    api GET /health '' -H 'Sec-Fetch-Site: none' -H "Authorization: Bearer $TOKEN"
    data '.status == "healthy"'
    port=${API##*:}
    agent-term new -n t --allow-host "localhost:${port%/api}"
    run ! enter t "curl -fs $API/health"
}

@test "one named origin may use the API, with the token, and the log tells what happened" {
    CORS_ORIGIN='*' run -2 agent-term serve --port 0 --ui-port 0
    [[ $output == *"take one origin"* ]]
    CORS_ORIGIN=http://localhost:5173/ LOG_LEVEL=INFO serve 2>log
    local friend=(-H 'Origin: http://localhost:5173' -D headers)
    api OPTIONS /terminals '' "${friend[@]}"
    [[ $CODE == 200 && $(<headers) == *"Allow-Origin: http://localhost:5173"*"Allow-Headers: Authorization"* ]]
    api GET /health '' "${friend[@]}"
    refused 403 FORBIDDEN
    api GET "/health?token=$TOKEN" '' "${friend[@]}"
    [[ $CODE == 200 && $(<headers) == *"Allow-Origin: http://localhost:5173"* ]]
    for method in OPTIONS GET; do
        api "$method" "/health?token=$TOKEN" '' -H 'Origin: http://localhost:5174' -D headers
        [[ $CODE == 403 && $(<headers) != *Allow-Origin* ]]
    done
    create
    input exit
    eventually grep -q "info: ${T##*/} exited" log
    [[ $(<log) == *"warn: GET /api/health 403"*"info: ${T##*/} created"* && $(<log) != *@(debug|"$TOKEN")* ]]
}

@test "another user needs the token" {
    ((EUID == 0)) || skip "only root can become another user"
    serve
    other() { setpriv --reuid 65534 --regid 65534 --clear-groups curl -s -o /dev/null -w '%{http_code}' "$@"; }
    [[ $(other "$API/health") == 403 && $(other -H "Authorization: Bearer $TOKEN" "$API/health") == 200 ]]
}

@test "serve names a taken port, and when it stops so do its ports, but no terminal" {
    agent-term new -n earlier
    serve
    port=${PAGE##*:}
    run -1 agent-term serve --port 0 --ui-port 0
    [[ $output == *"running already"*"$port"* ]]
    run -1 env HOME="$SCRATCH/other" agent-term serve --port "$port" --ui-port 0
    [[ $output == *"port $port is in use"* ]]
    create
    made=$(jq -r .data.id <<<"$output")
    kill "$SERVER"
    wait "$SERVER"
    enter "$made" true
    run -7 curl -s "$API/health"
    enter earlier true
}

@test "old lines drop out without being renumbered, and an idle terminal expires" {
    MAX_BUFFER_SIZE=100 serve
    create
    finish 'seq 5000'
    look 'since=3&maxLines=1'
    data '.output == "4901" and .hasMore and .nextReadFrom == 4902'
    kill "$SERVER"
    wait "$SERVER"
    SESSION_TIMEOUT=100 serve
    create
    eventually gone "$(jq .data.pid <<<"$output")"
    look
    refused 404 TERMINAL_NOT_FOUND
}

@test "the WebSocket tells a user of their own terminals only" {
    serve
    /usr/bin/python3 -I - "${PAGE/http/ws}/ws?userId=ann" <<'END'
import asyncio, json, subprocess, sys, websockets
async def main():
    async with websockets.connect(sys.argv[1]) as socket:
        for user in "bob", "ann":
            subprocess.run(["agent-term", "new", "-n", user, "--user", user, f"echo {user}; exit"], check=True)
        heard = []
        while not heard or heard[-1]["type"] != "terminal_killed":
            heard.append(json.loads(await asyncio.wait_for(socket.recv(), 30)))
            if heard[-1]["type"] == "exit":
                subprocess.run(["agent-term", "kill", "bob", "ann"], check=True)
        assert [r["type"] for r in heard if r["type"] != "output"] == \
            ["terminals", "terminal_created", "exit", "terminal_killed"], heard
        assert "ann\r\n" in "".join(r.get("data", "") for r in heard) and "bob" not in str(heard), heard
asyncio.run(main())
END
}

@test "a command that is typed in parts is not reported as the one before it" {
    serve
    create
    finish 'echo first'
    api POST "$T/input" '{"userId":"ann","input":"echo sec","appendNewline":false}'
    finish ond
    look clean=true
    data '(.output | test("\nsecond\n")) and .status.lastCommand == null'
}
