#!/usr/bin/env bats
# A sample of the sweep in deaths.py. `make soak` runs all of it.
load ../support/common.bash

sweep() { python3 -BS "$ROOT/tests/hardship/deaths.py" "$@"; }

@test "a process killed in the phase that needs it loses nothing, leaves nothing and is named" {
    sweep 'print kill wrapper, tool running' 'print kill loop, terminal running' \
        'print kill stream, mid-stream' 'socket kill session, storing' 'print kill hook, in a hook' \
        'socket kill tool, at a question' 'socket kill clerk, idle' 'print kill tool, starting' \
        "print kill runner's warden, tool running" 'print kill child, child running'
}
