#!/usr/bin/env bats
# Signing in, against authorization servers from npm.
load ../support/common

PEERS=$ROOT/build/interop/oauth
NODE=$(command -v node || true)

setup_file() {
    command -v npm >/dev/null || skip "needs node and npm on PATH"
    mkdir -p "$PEERS"; cp "$BATS_TEST_DIRNAME"/oauth/*.mjs "$PEERS"
    [[ -d $PEERS/node_modules/oidc-provider ]] || npm install --prefix "$PEERS" --no-audit --no-fund --ignore-scripts \
        oidc-provider@8.8.1 @modelcontextprotocol/sdk@1.32.3
}

# serve SCRIPT: sets ISSUER, and makes curl the browser.
serve() {
    mkfifo "$SCRATCH/port"
    background "$NODE" "$PEERS/$1" "$SCRATCH/port" >&2
    ISSUER=http://127.0.0.1:$(timeout 60 cat "$SCRATCH/port")
    printf '#!/bin/sh\nexec curl -sL -b "" "$@"\n' >"$SCRATCH/browser"; chmod +x "$SCRATCH/browser"
    export BROWSER=$SCRATCH/browser
}

@test "oidc-provider: a refusal, a cancelled attempt, a sign-in, rotating refreshes and a revocation" {
    serve provider.mjs
    model responses '{"text":"OK","times":-1}'
    local login=(timeout --foreground 60 agent login chatgpt --port 0 --issuer "$ISSUER" --resource "$AGENT_BASE_URL" --client-id ours)
    local file=$STATE/logins/chatgpt.json
    export AGENT_PROVIDER=chatgpt
    touch refuse
    run -1 "${login[@]}"
    [[ $output == *'refused (access_denied)'* ]]
    rm refuse
    BROWSER=true run -130 "$ROOT/tests/support/converse" 'address here' $'\004' -- "${login[@]}"
    "${login[@]}"
    for _ in 1 2; do
        jq '.renew_at = 0' "$file" >old; cp old "$file"
        seq 20 | xargs -P20 -n1 agent-stream --text -n
    done
    holds 'length == 40 and (map(.headers.authorization) | unique | length) == 2' "$REQUESTS"
    jq '.renew_at = 0' "$file" >old
    [[ $(agent logout chatgpt 2>&1) == 'Signed out.' ]]
    cp old "$file"
    run -1 agent-stream --text -n hi
    [[ $output == *"the sign-in has ended"*"agent login chatgpt"* ]]
}

@test "the MCP SDK's authorization server: registration, a call, a refresh and a revocation" {
    serve mcp.mjs
    config "mcp: {far: {url: '$ISSUER/mcp'}}"
    run -1 agent-mcp list far
    timeout 60 agent-mcp login far
    first=$(agent-mcp call far renewals)
    touch expire
    second=$(agent-mcp call far renewals)
    [[ $first && $second && $first != "$second" ]]
    agent-mcp logout far
    [[ $(<revoked) == true ]]
}
