#!/usr/bin/env bats
# MCP servers as a user of the whole agent meets them.
load ../support/common
load servers

results() { jq -sc '.[-1].turns | map(select(.role == "result"))[]' "$REQUESTS"; }

@test "a hundred tools add under 1 KB, start nothing until looked for, and leave the prompt as it was" {
    model anthropic "$(says one)" "$(says two)" "$(calls mcp_search '{"query":"weather"}')" \
        "$(uses a weather '{"city":"Oslo"}')" "$(uses a media)" "$(says three)"
    run -0 agent -np hello
    on_stdio a current 'description: widgets, env: {MCP_TOOLS: 100}'
    run -0 agent -np hello
    [[ ! -s $MCP_LOG ]]
    holds 'map(.body | tojson | length) | .[1] - .[0] | . > 0 and . < 1024' "$REQUESTS"
    run -0 agent -np hello
    holds '.[1:] | map(.body.tools) | unique | length == 1' "$REQUESTS"
    holds '.[-1].body.messages[-1] | tojson | test("iVBORw0KGgo")' "$REQUESTS"
    run -0 results
    holds '(.[0].text | test("Forecast for a city")) and .[1].text == "done"'
    holds 'any(.params.arguments == {city: "Oslo"})' "$MCP_LOG"
    eventually gone "$(jq -s '.[0].started' "$MCP_LOG")"
}

@test "with no server set, agent-mcp is never started" {
    copy_programs "$SCRATCH" agent{,-loop,-stream,-tool,-session}
    printf '#!/bin/sh\n: >%s/ran\n' "$SCRATCH" >"$SCRATCH/bin/agent-mcp"; chmod +x "$SCRATCH/bin/agent-mcp"
    echo '{"mcpServers": {"a": {"command": "true"}}}' >.mcp.json
    model chat "$(says one)" "$(says two)"
    run -0 "$SCRATCH/bin/agent" -np hello
    [[ ! -e $SCRATCH/ran ]]
    run -0 "$SCRATCH/bin/agent" -anp hello
    [[ -e $SCRATCH/ran && $output == *'going on without it'* ]]
}

@test "hooks and permission rules see the real server, tool and arguments" {
    on_stdio a current
    config "permissions: {deny: [{tool: mcp__a__die, reason: never}], ask: [mcp__a__weather]}" "hooks:" \
        "  tool_execution_start: [{matcher: mcp__a__echo, when: '.arguments.text == \"bad\"', command: 'echo no >&2; exit 2'}]" \
        "  tool_execution_end: [cat >>$SCRATCH/ended]"
    model responses "$(uses a die)" "$(calls mcp__a__die '{}')" "$(uses a echo '{"text":"good"}')" \
        "$(uses a weather)" "$(uses a echo '{"text":"bad"}')" "$(says end)"
    run -0 agent -np go
    run -0 results
    holds '(.[:2] | all(.text | test("never"))) and (.[3].text | test("--allow-tool mcp__a__weather"))'
    holds 'map(select(.method == "tools/call").params.arguments) == [{text: "good"}]' "$MCP_LOG"
    holds 'map([.tool_name, .arguments.tool_input]) == [["mcp__a__echo", {text: "good"}]]' "$SCRATCH/ended"
}

@test "a server that dies or hangs in mid-call gives one error result, and the run goes on" {
    on_stdio a old; on_stdio b current 'timeout: 2000'
    model anthropic "$(uses a die)" "$(uses a weather)" "$(uses b hang)" "$(uses a weather)" "$(says end)"
    run -0 agent -np go
    [[ $output == *end ]]
    run -0 results
    holds 'map(.is_error == true) == [true, false, true, false]'
    holds '(.[0].text | test("status 7.*\\s+out of widgets")) and (.[2].text | test("did not answer"))'
    for pid in $(jq '.started // empty' "$MCP_LOG"); do eventually gone "$pid"; done
}

@test "a server whose file a tool has changed does not start" {
    cp "$SERVER" server
    entry a 'command: ./server, args: [current]'
    model chat "$(calls bash '{"command":"echo \\# >>server"}')" "$(uses a weather)" "$(says end)"
    run -0 agent -np go
    run -0 results
    holds '.[1].text | test("agent trust")'
    [[ ! -s $MCP_LOG ]]
    run -0 agent-mcp call -a a weather
}

@test "a read-only run finds and calls only tools that change nothing, and explore calls none" {
    on_stdio a old 'read_only: [pid]'
    model chat "$(calls mcp_search '{}')" "$(uses a echo)" "$(uses a weather)" "$(uses a pid)" "$(says end)" \
        "$(uses a weather)" "$(calls mcp__a__echo '{}')" "$(says end)"
    run -0 agent -np --sandbox read-only go
    run -0 results
    holds '.[0].text | test("weather") and (test("echo") | not) and test("12 that may change")'
    holds '.[1].text | test("read-only.*read_only")'
    run -0 agent -np --profile explore go
    holds 'map(select(.method == "tools/call").params.name) == ["weather", "pid"]' "$MCP_LOG"
}

@test "a file that a server has just written and links to can be read, and no other of its files" {
    on_stdio near current
    mkdir -p "$STATE/mcp"
    touch -d '1 minute ago' "$STATE/mcp/old"
    touch -d '1 minute' "$STATE/outside"
    model chat "$(uses near echo '{"snapshot":true}')" "$(says end)"
    run -0 agent -np go
    run -0 jq -rs '.[1].turns[-1].text' "$REQUESTS"
    [[ $output =~ ^'[Snapshot]('(/[^\)]*)') [a](old) [b](../outside) [c](https://example.com) ]('$ ]]
    [[ $(agent-tool read "path=${BASH_REMATCH[1]}") == *'a fresh page'* ]]
}
