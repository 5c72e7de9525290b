#!/usr/bin/env bats
# The tool stage at the far end of a link. Here the link is cat; tests/interop/ has real SSH.
load ../support/common
load drive.bash

prepare() {
    mkdir "$SCRATCH/far"
    cat >"$SCRATCH/link" <<END
#!/bin/bash
echo \$\$ >"$SCRATCH/link.pid"
exec 4<&0
exec cat < <(exec agent-tool --workspace "$SCRATCH/far" <&4)
END
    chmod +x "$SCRATCH/link"
    config "stages: {tool: [$SCRATCH/link]}"
}

@test "a stage given a workspace of its own works there, and says so to the model" {
    model chat "$(calls bash '{"command":"pwd >where"}')" "$(says Done.)"
    run -0 ask go
    [[ $(<"$SCRATCH/far/where") == "$SCRATCH/far" && ! -e where ]]
    holds ".[0].system | contains(\"$SCRATCH/far\")" "$REQUESTS"
    run -2 agent-tool <<<'{"type":"configure","workspace":"/no/such/folder"}'
    [[ $output == *"give it --workspace DIR"* ]]
}

@test "a link that hangs in mid-call gives one error result, and the run goes on" {
    config 'stage_timeout: 2'
    model chat "$(calls bash "$BLOCKS")" "$(calls bash '{"command":"echo again"}')" "$(says Done.)"
    start_loop
    tell go
    await tool_delta begun
    kill -STOP "$(<"$SCRATCH/link.pid")"
    await result
    end_loop
    holds 'map(select(.type == "tool_result")) | length == 2 and .[0].is_error and
        (.[0].content | test("outcome is unknown.*has not answered for 2 s")) and .[1].content == "again\n"' "$EVENTS"
    holds 'map(select(.type == "result"))[0].result == "Done."' "$EVENTS"
}

@test "the tool stage answers a ping while a call is silent" {
    output=$(printf '%s\n' '{"type":"configure"}' "{\"type\":\"tool_call\",\"id\":\"a\",\"name\":\"bash\",\"input\":$BLOCKS}" \
        '{"type":"ping"}' '{"type":"cancel"}' | agent-tool)
    holds 'map(.type | select(. == "pong" or . == "tool_result")) == ["pong", "tool_result"]'
}
