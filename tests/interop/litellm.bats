#!/usr/bin/env bats
# The whole agent, through a LiteLLM proxy from PyPI, to the scripted model.
load ../support/common

PEERS=$ROOT/build/interop/litellm

setup_file() {
    [[ -x $PEERS/bin/litellm ]] || python3 -m venv "$PEERS" || skip "needs python3-venv"
    [[ -x $PEERS/bin/litellm ]] || "$PEERS/bin/pip" install -q 'litellm[proxy]==1.108.36'
}

clean_up() { tail -n 30 "$SCRATCH/litellm.log"; } # shown if the test fails

# Starts the proxy with a model for each protocol behind it, and aims our programs at it.
proxy() {
    local upstream="api_key: upstream-key, api_base: '${AGENT_BASE_URL%/v1}"
    cat >"$SCRATCH/litellm.yaml" <<END
model_list:
  - {model_name: claude-behind, litellm_params: {model: anthropic/claude-sonnet-4-5, $upstream'}}
  - {model_name: chat-behind, litellm_params: {model: hosted_vllm/scripted, $upstream/v1'}}
  - {model_name: responses-behind, litellm_params: {model: openai/gpt-5, $upstream/v1'}}
general_settings: {master_key: sk-decoy-0123456789abcdef}
litellm_settings: {num_retries: 0}
END
    # These keep it from fetching anything.
    background env LITELLM_LOCAL_{MODEL_COST_MAP,ANTHROPIC_BETA_HEADERS,BLOG_POSTS,POLICY_TEMPLATES,AUTOROUTER_PRESETS}=True \
        "$PEERS/bin/litellm" --config "$SCRATCH/litellm.yaml" --host 127.0.0.1 --port 0 &>"$SCRATCH/litellm.log"
    # It may take minutes to start on a busy machine, so this waits until it listens or ends.
    AGENT_BASE_URL=$(grep -m1 -oP 'Uvicorn running on \K\S+' < <(tail -n +1 -f --pid "$PID" "$SCRATCH/litellm.log" 3>&-))/v1
    export AGENT_API_KEY=sk-decoy-0123456789abcdef
}

@test "a conversation with calls passes on each wire, as it is and translated" {
    model chat '{"match":"héllo","text":"done","times":-1}' \
        "$(calls write '{"path":"note","content":"héllo\n"}' bash '{"command":"cat note"}' | jq -c '.text = "Writing" | .times = -1')"
    config 'context_window: 100000' 'retries: 0'
    proxy
    for route in anthropic:claude chat:chat responses:responses chat:claude anthropic:chat responses:claude; do
        echo "$route"
        rm -f note
        : >"$REQUESTS"
        run -0 --separate-stderr agent -np --api "${route%:*}" -m "${route#*:}-behind" go
        [[ $output == 'done' && $(<note) == héllo ]]
        holds 'length == 2 and (.[1].turns | map(select(.role == "result")) | length == 2)' "$REQUESTS"
    done
    AGENT_API_KEY=sk-wrong run -1 agent -np -m chat-behind go
    ((${#lines[@]} == 1))
}
