#!/usr/bin/env bats
# agent-mcp against the MCP project's own software, from npm.
load ../support/common

PEERS=$ROOT/build/interop/mcp
EVERYTHING=$PEERS/node_modules/@modelcontextprotocol/server-everything/dist/index.js
NODE=$(command -v node || true)

setup_file() {
    command -v npm >/dev/null || skip "needs node and npm on PATH"
    mkdir -p "$PEERS"; cp "$BATS_TEST_DIRNAME"/mcp/*.mjs "$PEERS"
    [[ -e $EVERYTHING ]] || npm install --prefix "$PEERS" --no-audit --no-fund --ignore-scripts \
        @modelcontextprotocol/{server-everything@2026.8.31,client@2.6.0,server@2.6.0} \
        sdk-2025-06-18@npm:@modelcontextprotocol/sdk@1.17.5
}

# listening SCRIPT ARGUMENT: starts a server, and sets URL.
listening() {
    mkfifo "$SCRATCH/port"
    PORT_FILE=$SCRATCH/port background "$NODE" --import "$PEERS/loopback.mjs" "$@" &>/dev/null
    URL=http://127.0.0.1:$(timeout 30 cat "$SCRATCH/port")/mcp
}

@test "server-everything works from the shell and in the agent, on stdio and over HTTP" {
    listening "$EVERYTHING" streamableHttp
    config 'context_window: 100000' "mcp: {near: {command: '$NODE', args: ['$EVERYTHING', stdio]}, far: {url: '$URL'}}"
    for name in near far; do
        run -0 agent-mcp list "$name"
        [[ $output == *$'\techo\t'* && ${#lines[@]} -gt 10 ]]
        run -0 agent-mcp call "$name" get-sum a=2 b=40.5
        [[ $output == *42.5* ]]
        run -1 agent-mcp call "$name" get-sum a=2
        run -0 agent-mcp call "$name" list_resources
        [[ $output == *'{resourceId}'* && $(agent-mcp call "$name" read_resource "uri=${output%%$'\t'*}") == '#'* ]]
        [[ $(agent-mcp prompt "$name" args-prompt Oslo) == *Oslo* ]]
        model anthropic "$(calls mcp_search "{\"query\":\"tiny image\",\"server\":\"$name\"}")" \
            "$(calls mcp_call "{\"server\":\"$name\",\"tool\":\"get-tiny-image\"}" \
                mcp_call "{\"server\":\"$name\",\"tool\":\"trigger-long-running-operation\",\"arguments\":{\"duration\":0.2,\"steps\":2}}" \
                mcp_call "{\"server\":\"$name\",\"tool\":\"get-resource-reference\"}")" "$(says end)"
        run -0 agent -np --output ndjson go
        holds 'map(select(.type == "tool_result")) | all(.is_error | not) and
            (.[0].content | split("\n")[0] | fromjson.tool) == "get-tiny-image" and .[1].images[0].media_type == "image/png"
            and (.[2].content | test("completed")) and (.[3].content | test("\\[resource demo:"))'
        holds 'any(.type == "tool_delta" and .text == "1 of 2\n")'
    done
}

@test "a server on the official SDK that speaks only the current revision is called, headers and all" {
    listening "$PEERS/current.mjs" http
    config "mcp: {near: {command: '$NODE', args: ['$PEERS/current.mjs']}, far: {url: '$URL'}}"
    for name in near far; do
        for region in north 'Zürich ' ''; do
            run -0 agent-mcp call "$name" where "region=$region" n=1
            [[ $output == "$region 2" ]]
        done
    done
}

@test "the official SDK's clients, of three revisions, use our confined tools" {
    for client in '@modelcontextprotocol/client 2026-07-28' '@modelcontextprotocol/client legacy' 'sdk-2025-06-18 legacy'; do
        run -0 --separate-stderr "$NODE" "$PEERS/client.mjs" "${client% *}" "${client#* }" agent-mcp serve
        holds '.[0] | (.tools | index("bash")) and (.write.isError | not) and (.read.content[0].text | test("héllo"))
            and .outside.isError and .cancelled == true and .after.content[0].text == "after\n"'
        [[ ! -e ../outside ]]
        rm note
    done
}
