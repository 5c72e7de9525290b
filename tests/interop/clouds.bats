#!/usr/bin/env bats
# Each cloud's route, beside what the vendor's own SDK from npm sends for the same question.
load ../support/common

PEERS=$ROOT/build/interop/clouds
NODE=$(command -v node || true)

setup_file() {
    command -v npm >/dev/null || skip "needs node and npm on PATH"
    mkdir -p "$PEERS"; cp "$BATS_TEST_DIRNAME/clouds/ask.mjs" "$PEERS"
    [[ -d $PEERS/node_modules/openai ]] || npm install --prefix "$PEERS" --no-audit --no-fund --ignore-scripts \
        @anthropic-ai/{sdk@1.25.0,bedrock-sdk@1.4.2,foundry-sdk@1.2.3,vertex-sdk@1.2.3} openai@7.83.0
}

prepare() {
    model anthropic '{"text":"ok","times":-1}'
    HERE=${AGENT_BASE_URL%/v1}
    unset AGENT_API AGENT_BASE_URL AGENT_API_KEY "${!AWS_@}" "${!AZURE_@}" "${!GOOGLE_@}"
}

# compare PROVIDER [ROUTE]: the same path, credentials and body, but for a signature's value and
# the version of Messages: these SDKs ask for 2026-10-21, and we speak 2023-06-01.
compare() {
    "$NODE" "$PEERS/ask.mjs" "${2:-$1}" deployed
    agent-stream -n --provider "$1" -m deployed hi
    holds 'length == 2 and (map([(.path | sub("[?].*"; "")), (.body | .anthropic_version |= type), (.headers | .["api-key"], .["x-api-key"],
        has("anthropic-version"), (.authorization // "" | sub(",.*"; "") | sub("/[0-9]{8}/"; "/")))]) | .[0] == .[1])' "$REQUESTS"
}

@test "Azure OpenAI" {
    AZURE_OPENAI_ENDPOINT=$HERE AZURE_OPENAI_API_KEY=decoy compare azure
}

@test "Foundry" {
    ANTHROPIC_FOUNDRY_BASE_URL=$HERE/anthropic/ ANTHROPIC_FOUNDRY_API_KEY=decoy compare foundry
}

@test "Bedrock, with a token" {
    ANTHROPIC_BEDROCK_MANTLE_BASE_URL=$HERE/anthropic AWS_REGION=eu-west-1 AWS_BEARER_TOKEN_BEDROCK=decoy compare bedrock
}

@test "Bedrock, signed: both signatures pass the same check" {
    export AWS_REGION=eu-west-1 AWS_ACCESS_KEY_ID=DECOY AWS_SECRET_ACCESS_KEY=decoy-secret
    ANTHROPIC_BEDROCK_MANTLE_BASE_URL=$HERE/anthropic compare bedrock signed
    "$ROOT/tests/agent-stream/sigv4" decoy-secret eu-west-1 <"$REQUESTS"
}

@test "Vertex" {
    config 'api_key_command: echo google-token'
    ANTHROPIC_VERTEX_BASE_URL=$HERE/v1 ANTHROPIC_VERTEX_PROJECT_ID=p CLOUD_ML_REGION=us-east5 compare vertex
}
