#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031
load ../support/common
load ../agent-stream/helpers

prepare() {
    AUTH=$SCRATCH/auth
    mkdir "$AUTH"; mkfifo "$AUTH/port"
    background python3 -IS "$BATS_TEST_DIRNAME/server" "$AUTH"
    ISSUER=http://127.0.0.1:$(<"$AUTH/port")
    printf '#!/bin/sh\nexec curl -sL "$@"\n' >"$SCRATCH/browser"; chmod +x "$SCRATCH/browser"
    export BROWSER=$SCRATCH/browser
    unset DISPLAY WAYLAND_DISPLAY
}

# plan REPLY...: a model that takes a sign-in's token, at $API.
plan() {
    model responses "$@"
    API=$AGENT_BASE_URL
    unset AGENT_{API,BASE_URL}
    export AGENT_MODEL=chatgpt/scripted
    config 'retry_delay: 0' "providers: {chatgpt: {provider: chatgpt, base_url: '$API', context_window: 100000}}"
}
sign_in() { agent login chatgpt --port 0 --issuer "$ISSUER" --resource "$API"; }
change() { jq "$1" "$STATE"/logins/*.json >changed && cp changed "$STATE"/logins/*.json; }
tokens() { jq -r .headers.authorization "$REQUESTS" | uniq | sed 's/Bearer access-token-//' | xargs; }

@test "ChatGPT: the token goes to its API alone, tools cannot read it, and logout revokes it" {
    plan "$(calls bash "{\"command\":\"cat $STATE/logins/*; echo access-token-\$((0+1))\"}")" "$(says OK)"
    run -1 agent-stream --text -n hi
    [[ $output == "agent-stream: you are not signed in; run 'agent login chatgpt'" ]]
    sign_in
    holds '.[0] | .agent_name_hint == "agent" and (.ext_agent_host_id | test("^urn:uuid:")) and .nonce' "$AUTH/log"
    [[ $(stat -c %a "$STATE/logins/chatgpt.json") == 600 ]]
    run -0 agent -np --max-output-tokens 100 go
    [[ $(tokens) == 1 ]]
    holds 'all(.body | has("max_output_tokens") | not) and (.[1].body | tostring | test("-token-[0-9]") | not)' "$REQUESTS"
    run -1 agent-stream --text -n --provider chatgpt --base-url "$ISSUER" -m scripted hi
    [[ $output == *"not signed in for $ISSUER"* ]]

    agent logout chatgpt
    holds '.[-1] | (.path | test("revoke")) and .token == "refresh-token-1"' "$AUTH/log"
    run ! grep -r token- "$STATE/logins"
    sign_in
    holds 'map(select(.nonce)) | .[1].client_id == "oaiapp_1" and .[0].ext_agent_host_id == .[1].ext_agent_host_id' "$AUTH/log"
}

@test "twenty agents refresh an old token once, and one that is killed meanwhile loses nothing" {
    plan '{"text":"OK","times":-1}'
    sign_in
    change '.renew_at = 0'
    seq 20 | xargs -P20 -n1 agent-stream --text -n >answers
    [[ $(grep -c OK answers) == 20 && $(tokens) == 2 && $(grep -c '"refresh_token"' "$AUTH/log") == 1 ]]

    change '.renew_at = 0'; touch "$AUTH/hold"
    background agent-stream -n hi
    eventually grep -q refresh-token-2 "$AUTH/log"
    kill -KILL "$PID"; rm "$AUTH/hold"
    [[ $(agent-stream --text -n hi) == OK && $(tokens) == '2 3' ]]
}

@test "a refused token is refreshed; an ended sign-in or plan is one line, and the session goes on" {
    plan '{"status":401,"body":{"error":{"message":"expired"}}}' "$(says first)" \
        '{"status":429,"body":{"error":{"code":"subscription_sharing_usage_limit_exceeded","message":"Used up"}}}' "$(says second)"
    sign_in
    run -0 agent -np one
    [[ $(tokens) == '1 2' ]]
    run -1 agent -cnp two
    [[ ${lines[0]} == *"Used up; check the account's plan"* ]]
    change '.renew_at = 0 | .refresh_token = "spent"'
    run -1 agent -cnp three
    [[ $output == "agent: the sign-in has ended: HTTP 400: the grant is used up; run 'agent login chatgpt'" ]]
    sign_in
    run -0 agent -cnp four
    holds '.[-1].turns | map(.text) | index("first")' "$REQUESTS"
}

@test "a refusal, a missing scope and a cancelled attempt leave the earlier sign-in as it was" {
    plan
    sign_in
    cp "$STATE/logins/chatgpt.json" before
    echo '{"error":"access_denied"}' >"$AUTH/changes"
    run -1 sign_in
    [[ ${lines[-1]} == 'agent-login: the sign-in was refused (access_denied); try again'* ]]
    echo '{"scope":"openid"}' >"$AUTH/changes"
    run -1 sign_in
    [[ ${lines[-1]} == *'did not let its plan be used'* ]]
    for key in $'\003' $'\004'; do
        BROWSER='' run -130 "$ROOT/tests/support/converse" 'address here' "$key" -- agent login chatgpt --port 0 --issuer "$ISSUER"
    done
    cmp before "$STATE/logins/chatgpt.json"
    run -2 agent login Claude
    [[ $output == *'does not let other programs'* ]]
}

@test "OpenRouter, from another machine: only this attempt's address is taken, pasted or visited" {
    mkfifo typed
    exec {TYPED}<>typed
    BROWSER='' background agent login openrouter --issuer "$ISSUER" <typed 2>said
    eventually grep -q 'address here' said
    back=$(curl -so /dev/null -w '%{redirect_url}' "$(grep ^http said)")
    [[ $(curl -s "${back%/*}/other?code=x") == 'This is not'* ]]
    printf '%s\r\n' "${back%/*}/other?code=x" '' "  $back" >&"$TYPED"
    wait "$PID"
    grep -q "not this sign-in's answer" said
    [[ $(<"$CONFIG/keys/openrouter") == sk-or-decoy && $(stat -c %a "$CONFIG/keys/openrouter") == 600 ]]
    agent logout openrouter
    [[ ! -e $CONFIG/keys/openrouter ]]
}

@test "an MCP server's sign-in is found, used, refreshed, and kept to that address" {
    config "mcp: {far: {url: '$ISSUER/mcp'}, other: {url: '$ISSUER/mcp?other'}}"
    run -1 agent-mcp list far
    [[ $output == *"run 'agent-mcp login far'"* ]]
    agent-mcp login far
    holds "any(.scope == \"a b\" and .client_id == \"registered\" and .resource == \"$ISSUER/mcp\")" "$AUTH/log"
    change '.access_token = "revoked"'
    [[ $(agent-mcp list far) == *private* ]]
    run -1 agent-mcp list other
    agent-mcp logout far
    run -1 agent-mcp list far
    agent-mcp login far --client-id mine
    [[ $(agent-mcp list far) == *private* && $(grep -c /register "$AUTH/log") == 1 ]]
}

@test "an MCP server that describes an unsafe sign-in is refused" {
    while read -r words change; do
        echo "$change" >"$AUTH/changes"
        run ! agent-login "$ISSUER/mcp"
        [[ $output == *$words* ]]
    done <<END
own?address {"resource":"$ISSUER/mc"}
claims?to?be {"issuer":"$ISSUER/else"}
PKCE {"code_challenge_methods_supported":["plain"]}
not?an?HTTPS {"authorization_endpoint":"file:///nonexistent"}
came?from {"iss":"$ISSUER/else"}
END
    [[ ! -e $STATE/logins ]]
}

@test "after a sign-in, a first 'agent' offers it and starts" {
    model responses '{"text":"PONG","times":-1}'
    proxy openrouter.ai
    export SSL_CERT_FILE=$WORK/ca.pem
    unset AGENT_{API,BASE_URL,MODEL,API_KEY}
    for service in chatgpt:access-token-1 openrouter:sk-or-decoy; do
        agent login "${service%:*}" --port 0 --issuer "$ISSUER"
        run -0 "$ROOT/tests/support/converse" "at ${service%:*}" '' 'Use [1]' $'\n' PONG $'\004' -- agent --plain ping
        holds ".[-1].headers.authorization == \"Bearer ${service#*:}\"" "$REQUESTS"
        agent logout "${service%:*}"
        rm "$CONFIG/config.yaml"
    done
}

@test "what an MCP server repeats of its token, old or refreshed, or of its env, is masked" {
    model chat "$(calls mcp_call '{"server":"far","tool":"private"}' mcp_call '{"server":"near","tool":"env"}')" \
        "$(calls bash '{"command":"echo access-token-$((1+1))"}')" "$(says OK)"
    config 'context_window: 100000' "mcp: {far: {url: '$ISSUER/mcp'}, near: {command: python3," \
        "  args: [-IS, '$ROOT/tests/agent-mcp/server', old], env: {DOOR_TOKEN: decoy-12345, PAGE_ID: 0123456789abcdef0123}}}"
    agent-mcp login far
    change '.renew_at = 0'
    agent -np go
    holds '.[-1].turns | map(select(.role == "result").text) | .[0] == "you are [secret:MCP_TOKEN]"
        and (.[1] | contains("[secret:DOOR_TOKEN]") and contains("0123456789abcdef0123")) and (.[2] | contains("[secret:MCP_TOKEN]"))' "$REQUESTS"
    run ! grep -r 'access-token-2\|decoy-12345' "$REQUESTS" "$STATE/sessions"
}

@test "'agent init' starts the sign-in to ChatGPT, and saves nothing if that is refused" {
    model responses '{"text":"PONG","times":-1}'
    proxy
    export SSL_CERT_FILE=$WORK/ca.pem
    unset AGENT_{API,BASE_URL,MODEL,API_KEY}
    copy_programs "$SCRATCH/tree" agent agent-stream
    printf '#!/bin/sh\nexec "%s" --port 0 --issuer "%s" "$@"\n' "$BIN/agent-login" "$ISSUER" >"$SCRATCH/tree/bin/agent-login"
    chmod +x "$SCRATCH/tree/bin/agent-login"
    echo '{"error":"access_denied"}' >"$AUTH/changes"
    run -130 "$ROOT/tests/support/converse" Provider $'chatgpt\n' -- "$SCRATCH/tree/bin/agent" init
    [[ $output == *'was refused'*'no setting was changed'* && ! -e $CONFIG/config.yaml ]]
    rm "$AUTH/changes"
    run -0 "$ROOT/tests/support/converse" Provider $'chatgpt\n' 'Model [' $'\n' -- "$SCRATCH/tree/bin/agent" init
    [[ $output != *'API key'* && $(agent -np ping) == PONG && $(tokens) == 1 ]]
}
