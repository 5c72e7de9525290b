#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
load ../support/common
load common

@test "another's port is refused by name, and --allow-host opens that port alone" {
    outside_server; other=$PORT; outside_server
    run -7 confined curl -s "http://127.0.0.1:$PORT/"
    [[ $output == *"refused a connection to localhost:$PORT; --allow-host localhost:$PORT would"* ]]
    run -0 confined --allow-host "LocalHost:$PORT" curl -s "http://127.0.0.1:$PORT/"
    [[ $output == served* ]]
    run -7 confined --allow-host "localhost:$PORT" curl -s "http://127.0.0.1:$other/"
    run -2 confined --allow-host https://example.com/ true
    [[ $output == *"is not a host; write it as"* ]]
}

@test "the proxy carries plain HTTP and tunnels to a granted host, and names one that is not" {
    outside_server
    url="http://localhost:$PORT/a?b"
    for how in --no-proxytunnel --proxytunnel; do
        run -0 confined --allow-host "localhost:$PORT" curl -s $how --noproxy '' "$url"
        [[ $output == "served GET /a?b HTTP/1.1" ]]
        run ! agent-tool bash command="curl -sf $how --noproxy '' '$url'"
        [[ $output == *"--allow-host localhost:$PORT would allow it"* ]]
    done
    run -0 confined --allow-host "localhost:$PORT" agent-tool tunnel localhost "$PORT" <<<hello
    [[ $output == *"served hello" ]]
    run -3 confined agent-tool tunnel localhost "$PORT" <<<hello
}

@test "a granted name that resolves to this machine is refused" {
    outside_server
    # The resolver reads 127.1 as loopback without asking anybody, while to the grant it is a name.
    run -3 confined --allow-host 127.1 agent-tool tunnel 127.1 "$PORT" <<<hello
    [[ $output == *"refused a connection to localhost:$PORT"* ]]
}

@test "the user's own proxy is used for a granted host" {
    outside_server
    http_proxy=http://127.0.0.1:$PORT run -0 confined --allow-host '*.invalid' curl -s http://a.invalid/x
    [[ $output == "served GET http://a.invalid:80/x HTTP/1.1" ]]
    export https_proxy=http://127.0.0.1:$PORT
    run -0 confined --allow-host '*.invalid' agent-tool tunnel a.invalid 22 </dev/null
    [[ $output == "served CONNECT a.invalid:22 HTTP/1.1" ]]
    run -1 confined --allow-host '*.invalid' agent-tool tunnel unwilling.invalid 22 </dev/null
    [[ $output == *"502 Bad Gateway" ]]
}

@test "no grant reaches our own ports or control sockets" {
    outside_server
    mkfifo marked
    background python3 -ISc 'import signal, socket, sys
mark = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
mark.bind("\0agent/service/" + sys.argv[1])
print(flush=True)
signal.pause()' "$PORT" 1<>marked
    read -r <marked
    for exempt in localhost ''; do
        run ! confined --allow-host localhost curl -sf --noproxy "$exempt" "http://localhost:$PORT/"
        [[ $output == *"the agent's own; no grant allows it"* ]]
    done
    mkdir -p "$STATE"; outside_server "$STATE/loop.sock"
    run -7 confined --allow-host "$STATE/loop.sock" curl -s --unix-socket "$STATE/loop.sock" localhost
    [[ $output == *"the agent's own"* ]]
}

@test "--allow-ssh lends the agent's socket and the known hosts, but no key" {
    mkdir ~/.ssh; echo hosts >~/.ssh/known_hosts; echo decoy >~/.ssh/id
    export SSH_AUTH_SOCK=$HOME/.ssh/agent
    outside_server "$SSH_AUTH_SOCK"
    run -7 confined curl -s --unix-socket "$SSH_AUTH_SOCK" localhost
    [[ $output == *"--allow-ssh would allow it"* ]]
    run -1 confined --allow-ssh sh -c 'curl -s --unix-socket "$SSH_AUTH_SOCK" localhost &&
        cat ~/.ssh/known_hosts ~/.ssh/id'
    [[ $output == served*hosts*"Permission denied" ]]
}

@test "a tool's server is open to the user and to its session's other runners, which may stop it" {
    mkfifo port
    stage '"session_id":"one"'
    call "python3 -IS '$PROBE' serve >port & echo \$! >pid"
    read -r PORT <port
    hear tool_result
    curl -sf "localhost:$PORT"
    run -7 confined curl -s "localhost:$PORT"
    for session in one two; do
        printf '%s\n' "{\"type\":\"configure\",\"session_id\":\"$session\"}" \
            "{\"type\":\"tool_call\",\"id\":\"c\",\"name\":\"bash\",\"input\":{\"command\":\"curl -s localhost:$PORT\"}}" |
            agent-tool >$session
    done
    holds 'last.content | startswith("served")' one
    holds 'last.content | contains("refused a connection")' two
    call "curl -s localhost:$PORT && kill $(<pid)" "allow_write:\"$HOME/fresh\""
    hear question; answer allow; hear tool_result
    holds '.[0] | (.is_error | not) and (.content | startswith("served"))'
    eventually gone "$(<pid)"
}

@test "a connection that has to wait holds up nothing else" {
    run -0 confined python3 -ISc 'import os, socket, threading
server = socket.socket(socket.AF_UNIX); server.bind("s"); server.listen(0)
threads = [threading.Thread(target=socket.socket(socket.AF_UNIX).connect, args=["s"]) for _ in range(5)]
for thread in threads: thread.start()
for thread in threads: os.chmod("s", 0o600); server.accept()
for thread in threads: thread.join()'
    [[ -z $output ]]
}

@test "UDP works between the session's own sockets, and reaches no other, on old kernels too" {
    cat >udp.py <<'END'
import socket, subprocess, sys
def udp():
    s = socket.socket(type=socket.SOCK_DGRAM)
    s.settimeout(20)
    return s
def refused(attempt):
    try:
        attempt()
    except OSError:
        return True
if len(sys.argv) == 1:
    decoy = udp()
    decoy.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    decoy.bind(("127.0.0.1", 0))
    port = str(decoy.getsockname()[1])
    subprocess.run(["agent-tool", "run", sys.executable, "-IS", "udp.py", port], check=True)
    subprocess.run(["agent-tool", "run", "--allow-host", "localhost:" + port, sys.executable, "-IS", "udp.py", port, "granted"], check=True)
    assert decoy.recv(99) == b"granted"
    sys.exit()
outside = ("127.0.0.1", int(sys.argv[1]))
if len(sys.argv) > 2:
    sys.exit(udp().sendto(b"granted", outside) != 7)
server, client, sharer = udp(), udp(), udp()
server.bind(("", 0))
client.sendto(b"ping", ("127.0.0.1", server.getsockname()[1]))
data, peer = server.recvfrom(99)
server.sendmsg([data, b"pong"], [], 0, peer)
assert client.recv(99) == b"pingpong" and socket.if_nameindex()
client.connect(("127.0.0.1", server.getsockname()[1]))
sharer.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
assert refused(lambda: sharer.bind(outside))
assert refused(lambda: client.sendto(b"x", outside))
assert refused(lambda: client.sendmsg([b"x"], [], socket.MSG_NOSIGNAL, outside))
assert refused(lambda: client.connect(outside))
END
    python3 -IS udp.py
    AGENT_LANDLOCK_ABI=6 python3 -IS udp.py
    run -1 confined python3 -ISc 'import socket; socket.getaddrinfo(None, 80); raise SystemExit(1)'
    [[ $output == "" ]]
}

@test "nor does UDP reach another's socket on a port that only root may bind" {
    python3 -ISc 'import socket; socket.socket(type=socket.SOCK_DGRAM).bind(("127.0.19.1", 953))' ||
        skip "this user cannot bind a low port"
    python3 -IS - <<'END'
import socket, subprocess, sys
decoy = socket.socket(type=socket.SOCK_DGRAM)
decoy.bind(("127.0.19.1", 953))
start = "import socket; s = socket.socket(type=socket.SOCK_DGRAM); to = %r; " % (decoy.getsockname(),)
for attempt in "s.sendto(b'leak', to)", "s.connect(to)":
    assert subprocess.run(["agent-tool", "run", sys.executable, "-ISc", start + attempt]).returncode == 1
decoy.sendto(b"first", decoy.getsockname())
assert decoy.recv(99) == b"first"
END
}
