#!/usr/bin/env bats
# Each route, beside what the vendor's own SDK from npm sends for the same conversation.
# shellcheck disable=SC2030,SC2031
load ../support/common
load ../agent-stream/helpers

PEERS=$ROOT/build/interop/sdks
NODE=$(command -v node || true)

setup_file() {
    command -v npm >/dev/null || skip "needs node and npm on PATH"
    mkdir -p "$PEERS"; cp "$BATS_TEST_DIRNAME/sdks/converse.mjs" "$PEERS"
    [[ -d $PEERS/node_modules/openai ]] || npm install --prefix "$PEERS" --no-audit --no-fund --ignore-scripts \
        @anthropic-ai/{sdk@1.25.0,bedrock-sdk@1.4.2,foundry-sdk@1.2.3,vertex-sdk@1.2.3} openai@7.83.0
}

prepare() {
    model anthropic '{"match":"found","text":"ok","times":-1}' \
        '{"thinking":"hm","text":"Reading","calls":[{"id":"call_1","name":"read","input":"{\"path\":\"é\"}"}],"times":-1}'
    HERE=${AGENT_BASE_URL%/v1}
    unset AGENT_API AGENT_BASE_URL AGENT_API_KEY "${!AWS_@}" "${!AZURE_@}" "${!GOOGLE_@}"
}

# compare PROVIDER [ROUTE [FLAG]]: the same paths, credentials and bodies. Left aside: our cache marks,
# a signature's value, the numbers in items' ids, two members that the scripted items lack, and the
# version of Messages (see agent-stream(1)).
compare() {
    local ask=(agent-stream --provider "$1" -m deployed "${@:3}")
    "$NODE" "$PEERS/converse.mjs" "${2:-$1}" deployed
    records '{"type":"system","text":"Be brief"}' "$TOOL" "$(user hi)" >asked.ndjson
    "${ask[@]}" <asked.ndjson >reply
    { cat asked.ndjson reply; result call_1 found; } | "${ask[@]}" >/dev/null
    jq -S '[(.path | sub("[?].*"; "")), (.body | .anthropic_version |= type | del(.. | .cache_control?, .status?, .annotations?) |
        (.input[]?.id | values) |= sub("[0-9]+"; "")), (.headers | .["api-key"], .["x-api-key"], has("anthropic-version"),
        (.authorization // "" | sub(",.*"; "") | sub("/[0-9]{8}/"; "/")))]' "$REQUESTS" | jq -c . >compared
    holds 'length == 4 and .[3].turns[-1].text == "found"' "$REQUESTS"
    diff <(head -2 compared) <(tail -2 compared)
}

@test "Anthropic, with a token: its SDK sends a key so too, where we use x-api-key" {
    ANTHROPIC_BASE_URL=$HERE ANTHROPIC_AUTH_TOKEN=decoy compare anthropic
}

@test "OpenAI, on Responses and on Chat" {
    OPENAI_BASE_URL=$HERE/v1 OPENAI_API_KEY=decoy compare openai openai --api=responses
    : >"$REQUESTS"
    OPENAI_BASE_URL=$HERE/v1 OPENAI_API_KEY=decoy compare openai chat --api=chat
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

@test "Bedrock, for OpenAI's models" {
    AGENT_BASE_URL=$HERE/v1 proxy bedrock-mantle.eu-west-1.api.aws
    export SSL_CERT_FILE=$WORK/ca.pem AWS_REGION=eu-west-1 AWS_BEARER_TOKEN_BEDROCK=decoy
    AWS_BEDROCK_BASE_URL=$HERE/openai/v1 compare bedrock gpt --api=responses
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
