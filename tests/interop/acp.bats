#!/usr/bin/env bats
# agent-serve --acp with the Agent Client Protocol's own SDK as the editor, from npm.
load ../support/common
load ../agent-serve/helpers

PEERS=$ROOT/build/interop/acp
NODE=$(command -v node || true)

setup_file() {
    command -v npm >/dev/null || skip "needs node and npm on PATH"
    mkdir -p "$PEERS"; cp "$BATS_TEST_DIRNAME/acp/editor.mjs" "$PEERS"
    [[ -d $PEERS/node_modules/ajv ]] || npm install --prefix "$PEERS" --no-audit --no-fund \
        --ignore-scripts @agentclientprotocol/sdk@2.14.0 ajv@8
}

@test "the SDK plans, approves a diff, cancels and loads, and every message fits the schema" {
    planned_run "$(calls write '{"path":"note","content":"both\n"}' | jq -c '.match = "write it down"')" \
        '{"match":"note","text":"written","thinking":"so"}' '{"match":"for ever","text":"never ends","hang":2}'
    config 'context_window: 100000'
    run -0 --separate-stderr timeout 60 "$NODE" "$PEERS/editor.mjs"
    [[ -z ${stderr-} && $(<note) == both ]]
    holds '.[0] | .invalid == [] and .checked > 50 and .sessions[0].title == "Both"
        and .stops == ["end_turn", "end_turn", "end_turn", "cancelled"]
        and (.questions | length == 5 and any(.toolCall.content[-1].newText == "both\n"))'
    holds '.[0].updates | any(.entries[1].status == "completed") and (map(.sessionUpdate) | unique | contains(
        ["agent_message_chunk", "agent_thought_chunk", "available_commands_update", "notice", "plan",
         "tool_call", "tool_call_update", "usage_update", "user_message_chunk"]))'
}
