#!/usr/bin/env bats
# shellcheck disable=SC2016 # backquotes for the model
load ../support/common
load helpers

# editor [FLAG]...: starts the agent as an editor does. All that it says goes to the file `said`.
editor() {
    rm -f "$SCRATCH"/{to,from}; mkfifo "$SCRATCH"/{to,from}
    agent-serve --acp "$@" <"$SCRATCH/to" >"$SCRATCH/from" 3>&- &
    AGENT=$! NUMBER=0 SAID=$SCRATCH/said
    STARTED+=("$AGENT")
    exec 5>"$SCRATCH/to" 6<"$SCRATCH/from"
    : >"$SAID"
    ask initialize '{"protocolVersion":1}'
}
leave() { exec 5>&- && cat <&6 >>"$SAID" && wait "$AGENT"; }

# hear TEXT: reads up to a line that holds it, and leaves that in $output.
hear() {
    while read -rt 30 output <&6; do
        echo "$output" >>"$SAID"
        [[ $output != *"$1"* ]] || return 0
    done
    return 1
}
send() { echo "{\"jsonrpc\":\"2.0\",\"id\":\"r$((++NUMBER))\",\"method\":\"$1\",\"params\":${2//$'\n'/}}" >&5; }
answered() { hear "\"id\":\"r$NUMBER\""; }
ask() { send "$@" && answered; }
new_session() {
    ask session/new "{\"cwd\":\"$WORK\",\"mcpServers\":[]}"
    SESSION=$(jq -er .result.sessionId <<<"$output")
}
begin() { send session/prompt "{\"sessionId\":\"$SESSION\",\"prompt\":[{\"type\":\"text\",\"text\":\"$1\"}${2-}]}"; }
prompt() { begin "$@" && answered; }
choose() {
    hear session/request_permission
    jq -c "{jsonrpc, id, result: {outcome: {outcome: \"selected\", optionId: \"$1\"}}}" <<<"$output" >&5
}
updates() { holds "map(.params.update | values) | def of(\$k): map(select(.sessionUpdate == \$k)); $1" "$SAID"; }

@test "a prompt streams its reply, and its calls come with places, diffs and output" {
    seq 20 >n.txt; printf 'last' >>n.txt
    model chat "$(calls edit '{"path":"n.txt","old_text":"last","new_text":"end"}' \
        Write '{"file_path":"new.txt","content":"hi\n"}' bash '{"command":"echo \\`\\`\\`; exit 3"}' |
        jq -c '.thinking = "hmm"')" "$(says 'all done')"
    config 'context_window: 9000'
    cd /; editor; cd "$WORK"
    holds '.[0].result | .protocolVersion == 1 and .agentCapabilities.loadSession'
    new_session
    prompt 'see ' ',{"type":"resource_link","name":"a","uri":"file:///a%20b"},
        {"type":"resource","resource":{"uri":"file:///c","text":"@n.txt"}}'
    holds '.[0].result == {stopReason: "end_turn"}'
    holds '.[0].turns[0].text == "see /a b /c\n\n<file path=\"/c\">\n@n.txt\n</file>"' "$REQUESTS"
    updates '(of("agent_message_chunk") | map(.content.text) | length == 2 and add == "all done")
        and (of("agent_thought_chunk") | map(.content.text) | add == "hmm") and of("usage_update")[-1].size == 9000'
    updates "of(\"tool_call\") | map([.kind, .locations[0].path]) ==
        [[\"edit\", \"$WORK/n.txt\"], [\"edit\", \"$WORK/new.txt\"], [\"execute\", null]] and .[0].title == \"edit n.txt\""
    updates 'map(select(.status == "completed").content[0] | [.type, .oldText, .newText]) | sort ==
        [["diff", null, "hi\n"], ["diff", "18\n19\n20\nlast", "18\n19\n20\nend"]]'
    updates 'map(select(.status == "failed").content[0].content.text)[0] | startswith("````\n```\n")'
    leave
}

@test "a question shows its diff, and only an offered yes lets the call run" {
    model chat "$(calls write '{"path":"a","content":"x\n"}')" "$(calls bash '{"command":"touch b"}')" \
        "$(calls bash '{"command":"touch c"}')" "$(calls bash '{"command":"touch d"}')"
    editor --permission-mode ask
    new_session
    begin go
    choose allow_once
    holds '.[0].params | (.toolCall.content | any(.newText == "x\n")) and
        (.options | map(.kind)) == ["allow_once", "allow_always", "reject_once", "reject_always"]'
    choose reject_once
    choose allow_everything
    hear session/request_permission
    echo "{\"jsonrpc\":\"2.0\",\"method\":\"session/cancel\",\"params\":{\"sessionId\":\"$SESSION\"}}" >&5
    answered
    holds '.[0].result.stopReason == "cancelled"'
    holds 'any(.method == "$/cancel_request") and
        map(.params.toolCall.toolCallId | values) == map(.params.update | select(.sessionUpdate == "tool_call").toolCallId)' "$SAID"
    [[ $(echo *) == a ]]
}

@test "a plan is shown and ticked off, with the subagents' calls, and a new process loads it all" {
    planned_run
    editor --plan
    new_session
    prompt 'do both'
    updates '(of("plan") | map(.entries | map(.status)) | .[0] == ["pending", "pending"] and .[-1] == ["completed", "completed"])
        and (of("tool_call") | map(.title) | index("subagent: bash cat meeting"))
        and (of("available_commands_update")[0].availableCommands | any(.name == "plan"))'
    ask session/set_title "{\"sessionId\":\"$SESSION\",\"title\":\"Both\"}"
    ask session/close "{\"sessionId\":\"$SESSION\"}"
    prompt again
    holds '.[0].error.code == -32002'
    leave

    editor
    ask session/list "{\"cwd\":\"$WORK\"}"
    holds ".[0].result.sessions | map([.sessionId, .title]) == [[\"$SESSION\", \"Both\"]]"
    ask session/load "{\"sessionId\":\"$SESSION\",\"cwd\":\"$WORK\",\"mcpServers\":[]}"
    updates '(of("user_message_chunk") | map(.content.text)) == ["do both"] and (of("tool_call") | length == 4)
        and (map(select(.status == "completed")) | length == 4) and of("agent_message_chunk")[-1].content.text == "both done"'
    prompt /compact
    holds '.[0].result.stopReason == "end_turn"'
}

@test "/plan changes nothing until the editor's user approves the plan" {
    model chat "$(calls bash '{"command":"touch early"}')" "$(says $'1. Look\n2. Leap')" \
        "$(calls bash '{"command":"touch made"}')" "$(says finished)"
    editor
    new_session
    prompt /plan
    holds '.[0].error.message | contains("needs a task")'
    begin '/plan jump'
    choose allow_once
    holds '.[0].params.toolCall.title == "Carry out this plan?"'
    answered
    [[ $(echo *) == made ]]
    updates 'of("config_option_update") | map(.configOptions[-1].currentValue) | index("plan") and .[-1] == "auto"'
}

@test "modes and options change the profile and the model, and each end of a run has its reason" {
    model chat '{"text":"a","stop":"length"}' '{"text":"b","stop":"refusal"}' "$(calls ls '{}')" \
        '{"status":401,"body":{"error":{"message":"bad key"}}}' '{"text":"never ends","hang":2}'
    echo '{"data":[{"id":"scripted"},{"id":"big"}]}' >"$SCRATCH/model/models"
    editor --max-turns 1
    new_session
    holds '.[0].result.modes | .currentModeId == "default" and (.availableModes | any(.id == "explore"))'
    hear config_option_update
    holds '.[0].params.update.configOptions[1].options | map(.value) | sort == ["big", "scripted"]'
    ask session/set_mode "{\"sessionId\":\"$SESSION\",\"modeId\":\"explore\"}"
    ask session/set_config_option "{\"sessionId\":\"$SESSION\",\"configId\":\"model\",\"value\":\"big\"}"
    for _ in 1 2 3 4; do prompt go; done
    holds 'all(.body.model == "big" and (.tools | index("write") | not))' "$REQUESTS"
    begin go
    hear agent_message_chunk
    leave
    holds 'map(.result.stopReason // .error.message | values) | (.[3] | contains("bad key")) and
        del(.[3]) == ["max_tokens", "refusal", "max_turn_requests", "cancelled"]' "$SAID"
}

@test "a mode and a model belong to the session, and outlast the agent and its own flags" {
    model chat '{"text":"fine","times":-1}'
    editor
    new_session
    prompt go
    ask session/set_mode "{\"sessionId\":\"$SESSION\",\"modeId\":\"explore\"}"
    ask session/set_config_option "{\"sessionId\":\"$SESSION\",\"configId\":\"model\",\"value\":\"big\"}"
    ask session/set_config_option "{\"sessionId\":\"$SESSION\",\"configId\":\"permission_mode\",\"value\":\"ask\"}"
    leave
    editor --model small
    ask session/load "{\"cwd\":\"$WORK\",\"sessionId\":\"$SESSION\",\"mcpServers\":[]}"
    holds '.[0].result | .modes.currentModeId == "explore"
        and (.configOptions | map(.currentValue) | contains(["big", "ask"]))'
    prompt again
    holds 'last | .body.model == "big" and (.tools | index("write") | not)' "$REQUESTS"
}

@test "a bad request gets its JSON-RPC error, and the agent goes on" {
    model chat
    editor
    printf '%s\n' 'not json' '[]' '{"jsonrpc":"2.0","method":"unknown"}' '{"jsonrpc":"2.0","id":99,"result":{}}' >&5
    ask unknown '{}'
    ask session/new '{"cwd":"relative"}'
    ask session/new "{\"cwd\":\"$WORK\",\"mcpServers\":[{\"type\":\"sse\",\"name\":\"old\",\"url\":\"x\"}]}"
    ask session/load "{\"cwd\":\"$WORK\",\"sessionId\":\"nowhere\"}"
    new_session
    prompt x ',{"type":"audio","mimeType":"audio/wav","data":"AAAA"}'
    ask session/set_mode "{\"sessionId\":\"$SESSION\",\"modeId\":\"nobody\"}"
    holds 'map(.error.code | values) == [-32700, -32600, -32601, -32602, -32602, -32002, -32602, -32602]' "$SAID"
    leave
    AGENT_MODEL='' editor
    ask session/new "{\"cwd\":\"$WORK\"}"
    holds '.[0].error | .code == -32000 and (.message | contains("agent init"))'
}

@test "an editor is offered 'agent init', and loads a session that has had no prompt" {
    model chat "$(says hello)"
    editor
    holds '.[0].result.authMethods | length == 1 and (.[0] | has("type") | not)'
    ask authenticate '{"methodId":"init"}'
    holds '.[0].result == {}'
    ask initialize '{"protocolVersion":1,"clientCapabilities":{"auth":{"terminal":true}}}'
    run -130 agent-serve --acp "$(jq -r '.result.authMethods[0].args[0]' <<<"$output")" </dev/null
    [[ $output == *Provider* ]]
    new_session
    leave
    editor
    ask session/load "{\"sessionId\":\"$SESSION\",\"cwd\":\"$WORK\",\"mcpServers\":[]}"
    prompt hi
    holds '.[0].result.stopReason == "end_turn"'
    [[ -f $(agent-session path "$SESSION") && ! -e $STATE/unused-sessions/$SESSION ]]
}

@test "an editor's MCP servers and further folders are the session's" {
    mkdir ../more
    model chat "$(calls mcp_search '{"query":"weather"}' write "{\"path\":\"$SCRATCH/more/a\",\"content\":\"x\"}")" "$(says found)"
    editor
    ask session/new "{\"cwd\":\"$WORK\",\"additionalDirectories\":[\"$SCRATCH/more\"],\"mcpServers\":[{\"name\":\"theirs\",
        \"command\":\"$ROOT/tests/agent-mcp/server\",\"args\":[\"current\"],\"env\":[{\"name\":\"MCP_LOG\",\"value\":\"$WORK/log\"}]}]}"
    SESSION=$(jq -er .result.sessionId <<<"$output")
    prompt go
    updates 'any(.content | tojson | contains("Forecast for a city"))'
    [[ -s log && -e ../more/a ]]
}
