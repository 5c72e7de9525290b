#!/usr/bin/env bats
# A few cases from each sweep in this folder. `make soak` tries them all.

load ../support/common

# sweep NAME PATTERN...
sweep() {
    run -0 python3 -BS "$ROOT/tests/hardship/$1.py" "${@:2}"
    [[ $output != *skipped* ]] || skip "${lines[0]}"
}

@test "a process killed in the phase that needs it loses nothing, leaves nothing and is named" {
    sweep deaths 'print kill wrapper, tool running' 'print kill loop, terminal running' \
        'print kill stream, mid-stream' 'socket kill session, storing' 'print term hook, in a hook' \
        'socket kill tool, at a question' 'print kill tool, starting' \
        "print kill runner's warden, tool running" 'print kill child, child running'
}

@test "a full disk is named, spoils no file, and the session goes on once there is room" {
    sweep disks 'state, [057] blocks' 'state, 3 files' 'workspace, 2 blocks' '/tmp, 0 blocks' \
        'config set.*blocks' 'trust.*files'
}

@test "so does a limit on the size of files" {
    sweep disks 'size limit, (300|9500)$'
}

@test "a pipe that closes early is quiet, a full stdout is named, and a cut stage is replaced" {
    sweep pipes 'no reader: agent.*(ndjson|show|list)' 'full stdout: agent(-loop|-tool| -n.*hello)$' \
        'session input 3' 'stream output 2$' 'tool output 1[3-5]'
}

@test "at a limit it works, past it the limit is named, and neither takes much memory" {
    sweep limits 'record, agent-(hook, over|loop)' 'without end, over' nesting 'config(| with aliases),' \
        'edit, over' 'result (lines|bytes)'
}

@test "what the user wrote or decided is on the disk before it replaces the old, and its name after" {
    strace -o /dev/null true || skip "this system allows no ptrace"
    skip_leak_check # it does not work under strace
    mkdir .agent; echo rule >.agent/AGENTS.md
    local command
    for command in 'agent config set retries 1' 'agent trust' 'agent-tool write path=notes content=a' \
        'agent-tool edit path=notes old_text=a new_text=b'; do
        # shellcheck disable=SC2086
        strace -f -y -o "$SCRATCH/trace" -e trace=fsync,/rename,/^link $command >/dev/null
        grep -Pzq 'fsync\(\d+<([^>]+)>\) += 0\n(.*\n)*.*(rename|link)\w*\(.*"[^"]*(config.yaml|decision.json|notes)"(.*\n)+.*fsync' "$SCRATCH/trace"
    done
}
