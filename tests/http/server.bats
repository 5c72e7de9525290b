#!/usr/bin/env bats
load ../support/common

prepare() {
    mkfifo said
    exec {SAID}<>said
    serve
}

# Starts the server of tests/unit/lib/http.c.
serve() {
    background "$BIN/../unit/lib/http" 0 "$@" >said </dev/null
    read -r -u "$SAID" PORT
    URL=http://127.0.0.1:$PORT
}

said() {
    local line
    read -r -t 30 -u "$SAID" line && [[ $line == "$1" ]]
}

# answers STATUS PATTERN CURL-ARGUMENT...
answers() {
    run -0 curl -s -w ' %{http_code}' "${@:3}"
    [[ $output == *$2*" $1" ]]
}

@test "routes give their parameters, query and body" {
    answers 200 'a b|c/d|é&=' "$URL/items/a%20b/c/d?x&q=%C3%A9%26%3D"
    answers 200 '{"a":1}' -d '{"a":1}' "$URL/echo"
    answers 200 '{"a":2}' -X DELETE -d '{"a":2}' "$URL/echo"
    answers 200 '{}' -X POST "$URL/echo"
    answers 200 hello --http2 "$URL/hello"
    jq -nc '{text: ("x" * 9000000)}' >big
    curl -s --data-binary @big "$URL/echo" | cmp - <(head -c -1 big)
    answers 200 stopping -X POST "$URL/stop"
    wait "$PID"
}

@test "bodies come in chunks, and one connection carries many requests, however they are cut" {
    answers 200 '{"a":1}' -H 'Transfer-Encoding: chunked' -d '{"a":1}' "$URL/echo"
    [[ $(curl -s -w '%{num_connects}' "$URL/hello" "$URL//./hello") == hello1hello0 ]]
    python3 - "$PORT" <<'PYTHON'
import random, re, socket, sys

random.seed(7)
head = b" HTTP/1.1\r\nHost:  localhost \r\nEmpty:\r\n"
# No chunk has an extension: libmicrohttpd 1.0.1 answers any with 400.
talk = (b"DELETE /echo" + head + b"Transfer-Encoding: chunked\r\n\r\n"
        b'2\r\n{"\r\n5\r\na":1}\r\n0\r\nOrigin: trailer\r\n\r\n'
        b"HEAD /hello" + head + b"\r\n\r\n"
        b"POST /echo" + head + b"Connection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 2\r\n\r\n{}"
        b"GET /items/a+b/c?q=d+e" + head + b"Connection: close\r\n\r\n")
for most in [len(talk) * 100, 1] + [40] * 20:
    with socket.create_connection(("127.0.0.1", int(sys.argv[1])), 60) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        rest = talk
        while rest:
            rest = rest[client.send(rest[:random.randint(1, most)]):]
        bodies = re.split(rb"(?s)HTTP/1.1 200 .*?\r\n\r\n", client.makefile("rb").read())
        assert bodies == [b"", b'{"a":1}', b"", b"{}", b"a+b|c|d e"], bodies
with socket.create_connection(("127.0.0.1", int(sys.argv[1])), 20) as client:
    client.send((b"GET /hello" + head + b"\r\n") * 3, socket.MSG_MORE)
    client.shutdown(socket.SHUT_WR)
    assert client.makefile("rb").read().count(b"hello") == 3
PYTHON
}

@test "bytes that follow a request leave the server asleep" {
    local client
    asleep() { [[ $(cut -d' ' -f3 "/proc/$PID/stat") == S ]]; }
    for target in stream hold; do
        exec {client}<>"/dev/tcp/127.0.0.1/$PORT"
        printf 'GET /%s HTTP/1.1\r\nHost: localhost\r\n\r\nmore\r\n' "$target" >request
        cat request >&"$client"
        said held
        echo 'and more' >&"$client"
        eventually asleep
        exec {client}>&-
        said closed
    done
}

@test "a bad request gets a JSON error, and the server lives on" {
    head -c 11000000 /dev/zero >big
    answers 404 '{"detail":"there is no route /nothing"}' "$URL/nothing"
    answers 405 'try POST' "$URL/echo"
    answers 405 'WebSocket' "$URL/socket"
    answers 400 'not JSON' -d '{' "$URL/echo"
    answers 400 'JSON object' -d '[]' "$URL/echo"
    answers 400 Content-Length -H 'Content-Length: -1' -X POST "$URL/echo"
    answers 405 '{"detail":"/echo does not take BREW' -X BREW "$URL/echo"
    for target in /%zz /a% /a%0 /a%00b /hello?q=100%; do
        answers 400 '{"detail":"the address has a bad %' "$URL$target"
    done
    for target in /items/../hello /items/%2e%2E/a /items/a/..%2fb; do
        answers 403 '{"detail":' --path-as-is "$URL$target"
    done
    answers 431 '32 KiB' -H "Cookie: $(printf %040000d 0)" "$URL/hello"
    answers 413 '10 MiB' -H 'Transfer-Encoding: chunked' --data-binary @big "$URL/echo"
    answers 413 '10 MiB' --data-binary @big "$URL/echo"
    answers 413 '10 MiB' -H Expect: --data-binary @big "$URL/echo"
    answers 200 hello "$URL/hello"
    run -1 "$BIN/../unit/lib/http" "$PORT"
    [[ $output == "port $PORT is in use"* ]]
}

@test "browsers and remote listeners need the token; a foreign Host or Origin is refused even with it" {
    answers 403 token -H 'Sec-Fetch-Site: none' "$URL/hello"
    answers 200 hello -H 'Sec-Fetch-Mode: cors' "$URL/hello" # as Node's fetch sends it
    answers 403 token -H 'Sec-Fetch-Mode: cors' -H 'Sec-Fetch-Dest: empty' "$URL/hello"
    answers 403 token -H "Origin: $URL" "$URL/hello?token=secreT"
    answers 200 hello -H "Origin: $URL" -H 'Authorization: Bearer secret' "$URL/hello"
    answers 200 hello -H 'Sec-Fetch-Site: none' "$URL/"
    answers 403 Origin -H 'Origin: http://example.test' "$URL/hello?token=secret"
    answers 403 Host -H 'Host: example.test' "$URL/hello?token=secret"
    serve remote
    answers 403 token "$URL/hello"
    answers 200 hello -H 'Host: example.test' "$URL/hello?token=secret"
}

@test "another user needs the token" {
    ((EUID == 0)) || skip "only root can act as another user"
    local other=(setpriv --reuid 65534 --regid 65534 --clear-groups curl -qs)
    [[ $("${other[@]}" "$URL/hello") == *"token is missing"* ]]
    [[ $("${other[@]}" "$URL/hello?token=secret") == hello ]]
}

@test "a reply can come later or as a stream, and a client that leaves is noticed" {
    background curl -s "$URL/hold" >reply
    said held
    answers 200 'done' -X POST "$URL/release"
    wait "$PID"
    [[ $(<reply) == released ]]

    background curl -sN "$URL/stream" >events
    said held
    eventually grep -q 'data: b' events
    [[ $(<events) == $'event: first\ndata: a\ndata: b' ]]
    kill "$PID"
    said closed
}

@test "a stream whose client has left gives up its socket, though an older connection stays" {
    local idle line
    exec {idle}<>"/dev/tcp/127.0.0.1/$PORT"
    printf 'GET /hello HTTP/1.1\r\nHost: localhost\r\n\r\n' >&"$idle"
    read -r -u "$idle" line
    local server=$PID
    sockets_are() { [[ $(find "/proc/$server/fd" -lname 'socket:*' | wc -l) == "$1" ]]; }
    background curl -sN "$URL/stream" >events {idle}>&-
    eventually grep -q 'data: b' events
    sockets_are 3
    kill "$PID"
    eventually sockets_are 2
}

@test "replies that nobody reads take bounded memory, and one who does read is served" {
    local client
    for _ in {1..12}; do
        exec {client}<>"/dev/tcp/127.0.0.1/$PORT"
        printf 'GET /big HTTP/1.1\r\nHost: localhost\r\n\r\n' >&"$client"
    done
    [[ $(curl -s "$URL/big" | wc -c) == $((8 << 20)) ]]
    grep -q libasan "/proc/$PID/maps" || (($(awk '/VmHWM/ { print $2 }' "/proc/$PID/status") < 64000))
}

@test "a WebSocket carries whole messages and close codes, and one that falls behind is dropped" {
    python3 - "$PORT" <<'PYTHON'
import asyncio, sys, websockets

async def main(url):
    async with websockets.connect(url, max_size=None) as good, websockets.connect(url) as slow:
        await slow.send("flood")
        await slow.wait_closed()
        for text in ["", "漢", "x" * 3000000]:
            await good.send(text)
            assert await good.recv() == text
        await good.send("close")
        await good.wait_closed()
        assert (good.close_code, good.close_reason) == (4004, "as asked")
    async with websockets.connect(url) as greedy:
        await (await greedy.ping())
        await greedy.send(["in ", "parts"])
        assert await greedy.recv() == "in parts"
        greedy.transport.write(b"\x81\xff" + (1 << 40).to_bytes(8, "big") + bytes(4) + b"x")
        await greedy.wait_closed()
        assert greedy.close_code == 1009 and "64 MiB" in greedy.close_reason
    try:
        await websockets.connect(url, origin="http://example.test")
        sys.exit("a foreign Origin was let in")
    except websockets.InvalidHandshake as refusal:
        assert "403" in str(refusal)

asyncio.run(main(f"ws://127.0.0.1:{sys.argv[1]}/socket"))
PYTHON
    said held
    said held
    said closed
}
