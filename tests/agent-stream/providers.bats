#!/usr/bin/env bats
# Several providers at once, the clouds' routes, and the catalog.
# shellcheck disable=SC2030,SC2031

load ../support/common
load helpers

OK='{"text":"ok","times":-1}'

@test "a session moves between providers, and each gets its own key, protocol and thinking" {
    model chat '{"text":"ok","thinking":"hm","times":-1}'
    local root=${AGENT_BASE_URL%/v1}
    mkdir "$CONFIG/keys"
    echo near-key >"$CONFIG/keys/near"
    echo vendor-key >"$CONFIG/keys/openai"
    config 'providers:' "  near: {base_url: $root/near}" "  openai: {base_url: $root/gateway}" \
        "  work: {api: anthropic, base_url: $root/work, api_key_command: echo work-key}"
    for name in work/m near/m work/m openai/a/b other/m; do
        records "$(user hi)" "{\"type\":\"request\",\"model\":\"$name\"}"
    done | agent-stream >out
    holds 'map([.path, .body.model, (.headers | .["x-api-key"] // .authorization), (.turns | map(select(.role == "thinking")) | length)]) == [
        ["/work/v1/messages", "m", "work-key", 0], ["/near/chat/completions", "m", "Bearer near-key", 0],
        ["/work/v1/messages", "m", "work-key", 1], ["/gateway/chat/completions", "a/b", null, 0],
        ["/v1/chat/completions", "other/m", "Bearer test-key", 0]]' "$REQUESTS"
    holds 'map(.model // empty) == ["work/m", "near/m", "work/m", "openai/a/b", "other/m"]' out
    run -2 agent-stream -n -m near/ hi
    [[ $output == *"write NAME/MODEL"* ]]
}

@test "every provider's models are listed, and one that is down is passed over" {
    model chat
    echo '{"data":[{"id":"m"}]}' >"$SCRATCH/model/models"
    config 'providers:' "  near: {base_url: $AGENT_BASE_URL}" '  bad: {base_url: nowhere}' \
        'models: {near/m: {context_window: 7}}'
    run -0 agent-stream --list-models -m near/m
    holds 'map([.id, .context_window]) == [["near/m", 7], ["m", null]]'
}

@test "a tool cannot read a provider's key file" {
    model chat "$(calls bash '{"command":"rev work.key"}')" "$(says fine)"
    echo decoy-key-1234 >work.key
    config "providers: {work: {base_url: $AGENT_BASE_URL, api_key_file: $WORK/work.key}}"
    run -0 agent -p -n -m work/m hi
    holds '.[1] | .headers.authorization == "Bearer decoy-key-1234" and (.turns[-1].text | contains("4321") | not)' "$REQUESTS"
}

@test "each cloud is reached at its own address, with its own credential" {
    model chat "$OK"
    proxy mine.{openai,services.ai}.azure.com bedrock-mantle.eu-west-1.api.aws us-east5-aiplatform.googleapis.com api.z.ai api.kimi.com
    unset AGENT_API AGENT_BASE_URL AGENT_API_KEY "${!AWS_@}" "${!AZURE_@}" CLOUD_ML_REGION
    run -2 agent-stream -n --provider bedrock hi
    [[ $output == *AWS_REGION* ]]
    AWS_REGION=evil.test/x run -2 agent-stream -n --provider bedrock hi
    printf '#!/bin/sh\necho google-token\n' >~/gcloud
    chmod +x ~/gcloud
    export SSL_CERT_FILE=$WORK/ca.pem PATH=$HOME:$PATH AZURE_OPENAI_API_KEY=azure-key AZURE_OPENAI_ENDPOINT=https://mine.openai.azure.com/ \
        ANTHROPIC_FOUNDRY_API_KEY=foundry-key ANTHROPIC_FOUNDRY_RESOURCE=mine AWS_REGION=eu-west-1 AWS_BEARER_TOKEN_BEDROCK=aws-key \
        ANTHROPIC_VERTEX_PROJECT_ID=p CLOUD_ML_REGION=us-east5 ZAI_API_KEY=zai-key KIMI_API_KEY=kimi-key
    for pair in azure:d foundry:d bedrock:anthropic.claude-opus-5-5 bedrock:openai.gpt-6-sol vertex:claude-haiku-4-5@20251001 \
        zai-coding:m kimi-coding:k3; do
        agent-stream -n --provider "${pair%:*}" -m "${pair#*:}" hi
    done
    AGENT_API_KEY=eyJ.entra agent-stream -n --provider azure hi
    jq -r '"\(.headers.host)\(.path) \(.headers | with_entries(select(.key | test("key|authorization"))) | to_entries | map("\(.key)=\(.value)") | join(","))"' "$REQUESTS" >seen
    diff - seen <<'END'
mine.openai.azure.com/openai/v1/responses api-key=azure-key
mine.services.ai.azure.com/anthropic/v1/messages x-api-key=foundry-key
bedrock-mantle.eu-west-1.api.aws/anthropic/v1/messages authorization=Bearer aws-key
bedrock-mantle.eu-west-1.api.aws/openai/v1/responses authorization=Bearer aws-key
us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict authorization=Bearer google-token
api.z.ai/api/coding/paas/v4/chat/completions authorization=Bearer zai-key
api.kimi.com/coding/v1/chat/completions authorization=Bearer kimi-key
mine.openai.azure.com/openai/v1/responses authorization=Bearer eyJ.entra
END
}

@test "without a token, a request to Bedrock is signed" {
    model anthropic "$OK"
    export ANTHROPIC_BEDROCK_MANTLE_BASE_URL=${AGENT_BASE_URL%/v1}/anthropic AWS_REGION=eu-west-1 AWS_ACCESS_KEY_ID=DECOY \
        AWS_SECRET_ACCESS_KEY=decoy/secret AWS_SESSION_TOKEN=decoy-session
    unset AGENT_API AGENT_BASE_URL AGENT_API_KEY AWS_BEARER_TOKEN_BEDROCK
    records "$(user "$(printf '%0999d' 1)")" '{"type":"request"}' "$(user more)" '{"type":"request"}' | agent-stream --provider bedrock
    holds 'length == 2 and all(.headers | .["x-amz-security-token"] == "decoy-session" and (tojson | contains("decoy/secret") | not))' "$REQUESTS"
    "$BATS_TEST_DIRNAME/sigv4" decoy/secret eu-west-1 <"$REQUESTS"
}

@test "a refreshed catalog adds models and prices, and a bad one changes nothing" {
    model chat
    local row='"tool_call":true,"limit":{"context":5000000,"output":99},"cost":{"input":7,"output":8}'
    echo "{\"groq\":{\"models\":{\"a/new\":{$row}}},\"openai\":{\"models\":{\"gpt-4o\":{$row}}},\"other\":{\"models\":{\"x\":{$row}}}}" >"$SCRATCH/model/ps"
    echo '{"data":[{"id":"new"},{"id":"gpt-4o"},{"id":"x"}]}' >"$SCRATCH/model/models"
    config "catalog_url: $AGENT_BASE_URL/ps"
    [[ $(agent-stream --refresh-catalog --jq .models) == 2 ]]
    echo '[]' >"$SCRATCH/model/ps"
    run -1 agent-stream --refresh-catalog
    sed -i 's/"time":[0-9]*/"time":9000000000000/' "$STATE/catalog.json" # newer than the built-in table by any clock
    run -0 agent-stream --list-models
    holds 'map([.context_window, .price.input]) == [[5000000, 7], [128000, 7], [null, null]]'
}

@test "a refreshed catalog takes neither one vendor's gift for a price, nor a window for an output limit" {
    model anthropic "$OK"
    local row='"tool_call":true,"limit":{"context":9000,"output":9000},"cost":{"input":0,"output":0}'
    echo "{\"openrouter\":{\"models\":{\"a/new\":{$row},\"a/new:free\":{$row}}}}" >"$SCRATCH/model/ps"
    config "catalog_url: $AGENT_BASE_URL/ps"
    agent-stream --refresh-catalog
    holds '.[0].models | map(has("max_output_tokens")) == [false, false]' "$STATE/catalog.json"
    [[ $(agent-stream -n -m new --jq 'select(.usage).cost_usd' hi) == null ]]
    [[ $(agent-stream -n -m new:free --jq 'select(.usage).cost_usd' hi) == 0 ]]
}

@test "with only a vendor's key, its usual model is asked, but no key is sent on a guess" {
    model anthropic '{"text":"ok","times":-1}'
    proxy openrouter.ai
    export SSL_CERT_FILE=$WORK/ca.pem
    unset AGENT_{API,BASE_URL,MODEL,API_KEY}
    ANTHROPIC_API_KEY=decoy-a run -0 agent -np hi
    [[ $output == *'no model is set, so claude-'*ok ]]
    OPENROUTER_API_KEY=decoy-r agent-stream -n hi
    ANTHROPIC_API_KEY=decoy-a OPENAI_API_KEY=decoy-o agent -np --provider openai hi
    ANTHROPIC_API_KEY=decoy-a AGENT_API_KEY=decoy-loose run -2 agent -np hi
    config 'providers: {work: {base_url: "http://127.0.0.1:1"}}'
    ANTHROPIC_API_KEY=decoy-a run -2 agent -np hi
    holds 'map(.headers | [.host, .["x-api-key"] // .authorization]) == [["api.anthropic.com", "decoy-a"],
        ["openrouter.ai", "Bearer decoy-r"], ["api.openai.com", "Bearer decoy-o"]]' "$REQUESTS"
}

@test "a provider with no value is its vendor, and one that no model could name is refused" {
    config 'providers:' '  groq:' '  xai: ~'
    for name in groq xai; do
        run -2 agent-stream -n --text -m $name/m hi
        [[ $output == *"there is no API key for $name"* ]]
    done
    config '  near/m: {}'
    run -2 agent-stream -n --text -m near/m hi
    [[ $output == *"'near/m' has a slash"* ]]
}
