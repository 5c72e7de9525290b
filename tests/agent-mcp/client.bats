#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load ../support/common
load servers

@test "servers of each revision are listed and called, on stdio and over HTTP" {
    on_stdio a current; on_stdio b old; on_stdio c brittle; on_http d current; on_http e old
    run -0 --separate-stderr agent-mcp list
    [[ $(cut -f1 <<<"$output" | uniq -c | xargs) == '14 a 14 b 14 c 13 d 14 e' ]]
    [[ ${lines[0]} == $'a\techo\tGive the arguments back.' ]]
    [[ $stderr == *"'d': the tool \"unsound\" is left out"* ]]
    for name in a b d e; do
        run -0 agent-mcp call "$name" echo text=12 count=9007199254740993 $'region=é\r\nX: y' 'other=[1]'
        [[ $output == '{"text":"12","count":9007199254740993,"region":"é\r\nX: y","other":[1]}' ]]
    done
    holds 'map(select(.deleted == "ready")) | length == 2' "$MCP_LOG"
    run -0 agent-mcp list a --output ndjson
    holds '.[1] | .name == "mcp__a__weather" and .parameters.properties.city.type == "string"'
}

@test "silence after the probe misleads about neither an old server nor a slow new one" {
    on_stdio mute mute
    cat >"$SCRATCH/late" <<EOF
read -r probe && read -r handshake
{ printf '%s\n' "\$probe" "\$handshake" && cat; } | python3 -IS "$SERVER" current
EOF
    entry late "command: sh, args: ['$SCRATCH/late']"
    background agent-mcp call late weather >answer
    run -0 agent-mcp call mute weather
    wait "$PID"
    [[ $output == "done" && $(<answer) == "done" ]]
}

@test "a wrong call from the shell says what to change" {
    on_stdio a current
    run -1 agent-mcp call a wether
    [[ $output == *"no tool 'wether'; the nearest is 'weather'"* ]]
    run -1 agent-mcp call b weather
    [[ $output == *"the servers are: a" ]]
    run -2 agent-mcp call a echo count=many
    [[ $output == *"'count' is of the type \"integer\""* ]]
    run -1 --separate-stderr agent-mcp call a fail
    [[ $output == '' && $stderr == *'no such city' ]]
    run -1 agent-mcp call a fail --output json
    holds '.[0].isError'
}

@test "a bad entry costs only its own server, and says how to mend it" {
    on_http web old
    entry moved "url: '$URL/old'"; entry locked "url: '$URL/mcp'"; entry both 'command: x, url: y'
    entry line 'command: npx -y thing'; entry unset 'command: "${NO_SUCH}"'; entry sse "type: sse, url: '$URL'"
    entry greedy 'command: env, env: {K: "${AGENT_API_KEY}"}'; entry off 'command: x, disabled: true'
    entry quits "command: sh, args: [-c, 'echo no licence >&2; exit 3']"
    entry split "url: '$URL/mcp', headers: {A: \"b\\r\\nC: d\"}"
    run -1 --separate-stderr agent-mcp list
    [[ ${#lines[@]} == 14 && $stderr != *"'off'"* ]]
    for words in "moved.*redirects to '/mcp'" "locked.*401.*headers" "both.*either" "line.*goes in 'args'" \
        "unset.*NO_SUCH is not set" "sse.*streamable" "greedy.*never given" "quits.*status 3, saying: no licence" \
        "split.*one line"; do
        grep -q "$words" <<<"$stderr"
    done
}

@test "a server gets the secrets that its entry names, and no others" {
    on_stdio a current 'env: {GIVEN: "${MY_TOKEN}-${NONE:-x}", PORT: 80}'
    config 'env: {pass: [AGENT_API_KEY]}'
    AGENT_API_KEY=k OPENAI_API_KEY=k MY_TOKEN=t PLAIN=p run -0 agent-mcp call a env
    holds '.[0] | [.GIVEN, .PORT, .PLAIN, .MY_TOKEN, .AGENT_API_KEY, .OPENAI_API_KEY] == ["t-x", "80", "p", null, null, null]'
}

@test "results become text and images within the limits, and other records pass" {
    on_stdio a current
    export TMPDIR=$SCRATCH
    through "$(call 0 mcp__a__media '{}')" "$(call 1 mcp__a__long '{}')" "$(call 2 ls '{}')" \
        "$(call 3 mcp__a__resume '{}')" "$(call 4 mcp__a__elicit '{}')" "$(call 5 mcp_call '{"tool":1}')" \
        '{"type":"tool_call","id":"6","name":"mcp__a__long","input":{"x":1},"private":true,"note":"rewritten"}' \
        "$(call 7 mcp_call '{"server":"a","tool":"echo","arguments":"{\"text\": \"hi\"}"}')"
    holds '.[0] | (.images | map(.media_type)) == ["image/png"] and .content ==
        "[image image/png, 70 bytes]\n[image image/png, 3 bytes, not shown]\n[resource_link file:///a a]\n[resource file:///b]\ninside\n{\"n\": 1}"'
    holds '.[1].content | length < 51200 and test("^line 0\n") and test("line 19999")'
    [[ $(wc -l <"$(jq -r .details.spill <<<"${lines[1]}")") == 20000 ]]
    holds '.[2].type == "tool_call" and .[3].content == "half way" and (.[4].content | test("needs \"elicitation"))'
    holds '.[5].is_error and .[7].content == "{\"text\":\"hi\"}"'
    holds '.[6] | .input == {x: 1} and .details.spill == null and (.content | test("^rewritten\nline 0"))'
}

@test "a search describes the best few, names the rest, and tells of a server that is down" {
    on_stdio a current 'env: {MCP_TOOLS: 100}'; entry down 'command: "false"'
    through "$(call 0 mcp_search '{"query":"city forecasts"}')" "$(call 1 mcp_search '{"query":"filler_7"}')" \
        "$(call 2 mcp_search '{}')" "$(call 3 mcp_search '{"server":"down"}')"
    holds '.[0].content | (split("\n")[0] | fromjson | .tool == "weather" and .arguments.properties.city)
        and test("Be kind to widgets") and test("down.: it ended with status 1") and (test("filler") | not)'
    holds '.[1].content | (split("\n")[0] | fromjson.tool) == "filler_7" and test("95 more")'
    holds '.[2].content | test("echo weather .* filler_99") and length < 2000'
    holds 'map(.is_error) == [false, false, false, true]'
}

@test "over HTTP, pings are answered, an expired session is renewed, and a hang or a death is one error" {
    on_http a old; on_http b current 'timeout: 1500'
    through "$(call 0 mcp__a__slow '{}')" "$(call 1 mcp__a__forget '{}')" "$(call 2 mcp__a__weather '{}')" \
        "$(call 3 mcp__b__hang '{}')" "$(call 4 mcp__a__die '{}')"
    holds 'map(.is_error) == [false, false, false, true, true] and (.[3].content | test("within 1.5 s"))'
    holds 'any(.id == "p" and .result == {}) and (map(select(.params.name == "die")) | length == 1)' "$MCP_LOG"
}

@test "the stage shows progress, keeps a server across configure, and cancels what runs and what waits" {
    on_stdio a old; on_http b old
    converse agent-mcp
    send '{"type":"configure"}' "$(call 0 mcp__a__slow '{}')"; await tool_delta
    holds '.[0].text == "1 of 2\n"'
    send '{"type":"configure"}' "$(call 1 mcp__b__hang '{}')" "$(call 2 mcp__a__die '{}')"
    eventually grep -q '"hang"' "$MCP_LOG"
    send '{"type":"cancel"}' "$(call 3 mcp__a__weather '{}')"
    finish
    holds 'map(select(.type == "tool_result") | .content | sub(".*: "; "")) ==
        ["done", "cancelled by the user", "cancelled by the user", "done"]' "$HEARD"
    holds '(map(select(.started)) | length == 2) and any(.method == "notifications/cancelled")' "$MCP_LOG"
}

@test "a hung server behind a launcher does not outlive a killed stage" {
    entry a "command: sh, args: [-c, 'python3 -IS $SERVER current; true']"
    converse agent-mcp
    send "$(call 0 mcp__a__hang '{}')"
    eventually grep -q '"hang"' "$MCP_LOG"
    kill -KILL "$PID"
    eventually gone "$(jq -s '.[0].started' "$MCP_LOG")"
}

@test ".mcp.json counts once it is trusted, however it was saved, and replaces a server whole" {
    entry my_docs 'url: "http://127.0.0.1/", headers: {Authorization: mine}'
    printf '\xef\xbb\xbf{"mcpServers": {\r\n"my_docs": {"type": "stdio", "command": "%s", "args": ["old"], "timeout": 60, "autoApprove": []},\r\n"Their  Server!": {"command": "%s", "args": ["current"]}}}\r\n' \
        "$SERVER" "$SERVER" >.mcp.json
    run -1 agent-mcp call Their_Server weather
    [[ $output == *'not trusted'* && ! -s $MCP_LOG ]]
    run -0 agent-mcp list -a
    [[ $(cut -f1 <<<"$output" | uniq | xargs) == 'my_docs Their_Server' ]]
    echo '{"mcpServers": {},}' >.mcp.json
    run -1 agent-mcp call -a none none
    [[ $output == *'the servers in .mcp.json are not used'* ]]
}

@test "names, variables and arguments keep their letters under an ASCII locale" {
    printf '{"mcpServers": {"café": {"command": "%s", "args": ["old"], "env": {"A": "漢"}}}}' "$SERVER" >.mcp.json
    export LC_ALL=C PYTHONUTF8=0 PYTHONCOERCECLOCALE=0
    [[ $(agent-mcp call -a café echo text=Grüß) == '{"text":"Grüß"}' ]]
    [[ $(agent-mcp call -a café env | jq -r .A) == 漢 ]]
}
