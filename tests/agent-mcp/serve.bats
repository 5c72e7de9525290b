#!/usr/bin/env bats
load ../support/common
load servers

META='"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}'

ask() { printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":{%s}}\n' "$1" "$2" "${3-}"; }
use() { ask "$1" tools/call "\"name\":\"$2\",\"arguments\":$3${4:+,$4}"; }
serve() { exec agent-mcp serve; }
next() { IFS= read -r -t 30 -u "$FROM" output; }

@test "a client of 2025-06-18 gets our tools, confined" {
    run -0 agent-mcp serve < <(
        ask 0 initialize '"protocolVersion":"2025-06-18","capabilities":{}'
        echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
        ask 1 tools/list && ask 2 ping
        use 3 write '{"path":"a","content":"hi"}' && use '"four"' read '{"path":"a"}'
        use 5 bash '{"command":"echo x >../outside"}'
    )
    holds 'map(.id) == [0, 1, 2, 3, "four", 5] and .[0].result.protocolVersion == "2025-06-18" and .[2].result == {}'
    holds '.[1].result.tools | INDEX(.name) | .read.annotations.readOnlyHint and (.bash | .inputSchema.properties.command and (.annotations.readOnlyHint | not))'
    holds '(.[4].result | (.isError | not) and (.content[0].text | test("hi"))) and .[5].result.isError'
    [[ ! -e ../outside ]]
}

@test "a client of the current revision needs no handshake, and each fault has its code" {
    run -0 agent-mcp serve --tools read < <(
        ask 0 server/discover "$META" && ask 1 tools/list "$META"
        ask 2 tools/list "${META/2026-07-28/2099-01-01}" && ask 3 prompts/list "$META"
        use 4 bash '{"command":"touch a"}' "$META" && echo '{oops' && ask 6 server/discover
    )
    holds '.[:2] | all(.result | .resultType == "complete" and .ttlMs and .cacheScope)'
    holds '.[0].result.supportedVersions[0] == "2026-07-28" and (.[1].result.tools | map(.name)) == ["read"]'
    holds '(.[2:] | map(.error.code)) == [-32022, -32601, -32602, -32700, -32602] and .[2].error.data.requested == "2099-01-01"'
}

@test "a cancel stops that call alone, and a dead agent-tool costs one result" {
    converse serve
    send "$(use 1 bash '{"command":"echo begun; sleep 100"}' '"_meta":{"progressToken":"t"}')"; next
    holds '.[0].params | .progressToken == "t" and .message == "begun\n"'
    send "$(use 2 bash '{"command":"echo second"}')" '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}'
    next; holds '.[0] | .id == 2 and .result.content[0].text == "second\n"'
    send "$(use 3 bash '{"command":"echo begun; sleep 100"}' '"_meta":{"progressToken":3}')"; next
    kill -KILL "$(pgrep -P "$PID")"
    next; holds '.[0] | .id == 3 and .result.isError'
    send "$(use 4 ls '{}')"; finish
    holds 'map([.id, .result.isError]) == [[4, false]]' "$HEARD"
}

@test "the manual's server works with our own client" {
    grep '^{"mcpServers": {"own"' "$ROOT/man/agent-mcp.1.scd" >.mcp.json
    agent trust
    echo hello >note
    run -0 agent-mcp call own read path=note limit=1
    [[ $output == *hello* ]]
    run -1 agent-mcp call own bash 'command=rm note'
    [[ -e note ]]
}
