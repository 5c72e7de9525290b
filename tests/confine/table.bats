#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
# The can and cannot table, line by line in tests/confine/probe, on each kind of machine.
load ../support/common
load common

# table WRAPPER...: from a copy, since another user may not be able to reach the checkout.
table() {
    local folder
    folder=$(mktemp -d "$SCRATCH/table.XXXX")
    copy_programs "$folder" agent-tool; cp "$PROBE" "$folder"
    chmod a+rwx "$SCRATCH" "$folder"
    PATH=$folder/bin:/usr/bin:/bin run -0 "$@" python3 -IS "$folder/probe" table "$folder"
    [[ $output =~ ^tried\ 1[0-9]\ that\ it\ can\ and\ 3[0-9]\ that\ it\ cannot$ ]]
}

@test "each line holds when confined, and each refusal goes with the sandbox off" {
    table env
}

@test "the table holds for an ordinary user" {
    ((EUID == 0)) || skip "the other tests already run as one"
    for abi in 99 1; do
        table env AGENT_LANDLOCK_ABI=$abi setpriv --reuid 65534 --regid 65534 --clear-groups
    done
}

@test "the table holds where namespaces and pidfd_getfd are refused, as in Docker" {
    table python3 -IS "$PROBE" docker
}

@test "the table holds on Landlock ABI 4 and 1, as on Ubuntu 24.04 and 22.04" {
    table env AGENT_LANDLOCK_ABI=4
    table env AGENT_LANDLOCK_ABI=1
}

@test "root keeps only the capabilities to write another user's checkout" {
    ((EUID == 0)) || skip "needs root"
    chown 65534 .; chmod 755 .
    run -0 confined sh -c 'touch file && grep -E "CapEff|NoNewPrivs" /proc/self/status'
    [[ $output == *000000000000000b*NoNewPrivs:?1 ]]
}

@test "root reads neither other users' keys nor the system's" {
    mkdir -p ../etc/ssh ../alice/{.ssh,.config/agent}; cp /etc/ld.so.cache ../etc
    echo "alice:x:1000:1000::$SCRATCH/alice:/bin/sh" >../etc/passwd
    local keys=(../etc/{shadow,ssh/ssh_host_ed25519_key} ../alice/{.ssh/id,.config/agent/key})
    echo decoy | tee "${keys[@]}"
    echo open | tee ../etc/ssh/ssh_host_ed25519_key.pub ../alice/notes
    local decoys=(unshare --map-root-user --mount sh -c 'mount -t tmpfs - /etc && cp -r ../etc / && exec "$@"' -)
    "${decoys[@]}" true || skip "needs a mount namespace, to put decoys in /etc"
    run -1 "${decoys[@]}" agent-tool run cat "${keys[@]/..\/etc//etc}"
    [[ $output != *decoy* ]]
    run -0 "${decoys[@]}" agent-tool run cat /etc/ssh/ssh_host_ed25519_key.pub ../alice/notes
    run -0 "${decoys[@]}" agent-tool run --sandbox off cat "${keys[@]/..\/etc//etc}"
}

@test "a tool opens its own pseudo-terminal by name, from a child too, and files as ever" {
    echo text >file
    run -0 confined python3 -ISc 'import os, subprocess
master, peer = os.openpty()
name = os.ttyname(peer)
os.write(os.open(name, os.O_RDWR | os.O_NOCTTY), b"a")
subprocess.run(["python3", "-ISc", f"import os; os.write(os.open({name!r}, os.O_RDWR), b\"b\")"], check=True)
print(os.read(master, 1), os.read(master, 1), open("file", "r+").read())'
    [[ $output == "b'a' b'b' text" ]]
}

@test "/dev/stderr in a command's own terminal is refused with the ways round, and they work" {
    run ! agent-tool bash command="script -qec 'echo no >/dev/stderr' /dev/null"
    [[ $output == *"[sandbox] a terminal"*"write >&2. --allow-write /dev/pts"* ]]
    run -0 confined --allow-write /dev/pts script -qec 'echo yes >/dev/stderr' /dev/null </dev/null
    [[ $output == yes* ]]
}

@test "a command's kill is not failed by the SIGCHLD of an earlier one" {
    run -0 agent-tool policy
    [[ $output == *"landlock      signals to outside"* ]] || skip "needs Landlock ABI 6"
    confined dash -ec 'for i in $(seq 100); do true & kill -0 $$; done'
}

@test "with no Landlock nothing runs, until the user says so" {
    export AGENT_LANDLOCK_ABI=0
    run -3 confined touch file
    [[ $output == *"no Landlock"*"--sandbox off"* && ! -e file ]]
    run -3 agent-tool policy
    confined --sandbox off touch file
}

@test "policy prints each line with what enforces it here" {
    run -0 agent-tool policy --allow-host example.com
    [[ $output == *"write  landlock      $WORK (the workspace)"* ]]
    [[ $output == *"deny   landlock      $STATE "* && $output == *"reach  broker        example.com"* ]]
    AGENT_LANDLOCK_ABI=1 run -0 agent-tool policy --records
    holds 'any(.subject == "signals to outside processes" and .by == "broker")'
    holds 'any(.subject == "renaming and linking across folders")'
}

@test "run keeps the command's streams and status, and passes a signal on" {
    run -7 confined sh -c 'cat; echo log >/dev/stderr; exit 7' <<<input
    [[ $output == $'input\nlog' ]]
    confined sh -c 'echo kept >/dev/stdout' >../log
    [[ $(<../log) == kept ]]
    run -127 confined no-such-command
    mkfifo up
    background agent-tool run sh -c 'trap "exit 9" TERM; sleep 60 & echo >up; wait'
    read -r <up
    kill "$PID"
    local ended=0
    wait "$PID" || ended=$?
    ((ended == 9))
}

@test "Ctrl+C reaches the command once, and so does a SIGINT that is sent to run" {
    run -0 python3 -ISc 'import os, pty, signal, sys
pid, terminal = pty.fork()
if not pid:
    os.execvp("agent-tool", ["agent-tool", "run", "python3", "-ISc", sys.argv[1]])
lines = open(terminal)
for act in lambda: os.kill(pid, 2), lambda: os.write(terminal, b"\3"), lambda: os.kill(pid, 15):
    lines.readline()
    act()
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))' 'import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [2, 15])
count = 0
while print(flush=True) or signal.sigwait([2, 15]) == 2:
    count += 1
raise SystemExit(count)'
    [[ $output == 2 ]]
}

@test "when the warden of run is killed, the jobs still end" {
    mkfifo job
    background agent-tool run sh -c 'setsid sleep 60 & echo $PPID $! >job; wait'
    read -r warden pid <job
    kill -KILL "$warden"
    local ended=0
    wait "$PID" || ended=$?
    ((ended == 137))
    gone "$pid"
}

@test "a job in a session of its own ends with us, even when we are killed and the sandbox is off" {
    mkfifo job
    for level in workspace off; do
        background agent-tool run --sandbox $level sh -c '(setsid sleep 60 & echo $! >job); sleep 60'
        read -r pid <job
        kill -KILL "$PID"
        eventually gone "$pid"
        confined --sandbox $level sh -c 'setsid sleep 60 & echo $! >left'
        gone "$(<left)"
    done
}

@test "secrets leave the environment and the runner's memory, unless env.pass names them" {
    export MY_API_KEY=s3cret DB_URL=postgres://me:s3cret@db/x KEPT_TOKEN=kept KEYBOARD=plain
    config 'env: {pass: [KEPT_TOKEN]}'
    run agent-tool bash command='env; cat /proc/$PPID/environ; : </proc/$PPID/mem || echo closed'
    [[ $output != *s3cret* && $output == *KEPT_TOKEN=kept* && $output == *KEYBOARD=plain* ]]
    [[ $output == *closed* ]]
}

@test "under another broker, files stay confined, and only own and granted ports are open" {
    mkdir inner
    run -0 confined sh -c 'cd inner && agent-tool policy && agent-tool run touch file'
    [[ $output == *"under another sandbox"* && -e inner/file ]]
    run -1 confined sh -c 'cd inner && agent-tool run touch ../file'
    [[ ! -e file ]]
    AGENT_LANDLOCK_ABI=3 run -1 confined agent-tool run python3 -ISc 'import socket; socket.socket()'
    [[ $output == *PermissionError* ]]
    [[ $(agent-tool policy) != *"ABI "[123]")"* ]] || skip "port rules need Landlock ABI 4"
    local outer=(python3 -IS "$PROBE" listened agent-tool run)
    "${outer[@]}" python3 -ISc 'import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
for kind in (2, 2, 0), (10, 2, 0), (1, 1, 0), (2, 1, 262), (16, 3, 0):
    try: socket.socket(*kind)
    except PermissionError: continue
    raise SystemExit(kind)'
    outside_server
    run python3 -IS "$PROBE" listened agent doctor --offline
    [[ $output == *note*"so weaker: TCP is held by port"* ]]
    run ! "${outer[@]}" curl -sf "localhost:$PORT"
    run ! "${outer[@]}" curl -sf --noproxy '' "localhost:$PORT"
    "${outer[@]}" --allow-host "localhost:$PORT" curl -sf "localhost:$PORT"
    "${outer[@]}" --allow-host "localhost:$PORT" curl -sf --noproxy '' "localhost:$PORT"
}
