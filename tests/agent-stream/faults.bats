#!/usr/bin/env bats
# Streams that break, providers that refuse, and proxies.

load ../support/common
load helpers

@test "half a call and a clean close is tried again, and is never run" {
    for api in $APIS; do
        model "$api" '{"text":"so","calls":[{"name":"read","input":{"path":"a"}}],"cut":-4,"times":3}' "$(says whole)"
        run -1 --separate-stderr agent-stream -n --retries 1 hi
        holds 'map(.type) - ["text_delta"] == ["retry", "error", "assistant"]
            and (.[-1] | .stop == "error" and (.content | map(.type)) == ["text"])'
        run -0 agent-stream -n hi
        holds 'any(.type == "retry" and .kind == "network") and .[-1].content[0].text == "whole"'
    done
}

@test "silence times out, and a reply that is over needs no close" {
    model chat '{"text":"late","hang":2}' '{"text":"whole","hang":99}'
    config 'idle_timeout: 0.3'
    run -1 agent-stream -n --retries 0 hi
    [[ $output == *'"kind":"timeout"'*idle_timeout* ]]
    echo 'idle_timeout: 0' >"$CONFIG/config.yaml"
    run -0 agent-stream -n --text hi
    [[ $output == whole ]]
}

@test "the server's wishes about retrying are obeyed" {
    model chat '{"status":429,"headers":{"Retry-After":"0.02"}}' \
        '{"status":400,"body":"no","headers":{"x-should-retry":"true","retry-after-ms":"7","Retry-After":"9"}}' \
        '{"status":529,"headers":{"Retry-After":"Wed, 21 Oct 2015 07:28:00 GMT"}}' \
        '{"status":500,"headers":{"x-should-retry":"false"}}' "$(says never)"
    echo 'retry_delay: 50' >"$CONFIG/config.yaml"
    run -1 --separate-stderr agent-stream -n --retries 9 hi
    holds 'map([.kind, .delay_ms]) == [["rate_limit", 20], ["provider", 7], ["provider", 0], ["provider", null]]'
}

@test "an error in mid-stream is tried again, and an overflow given as a stop reason is not" {
    model anthropic '{"body":"event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\"message\":\"Busy\"}}\n\n"}' \
        '{"text":"so","stop":"model_context_window_exceeded"}' '{"stop":"length","usage":{"input":1000,"output":0}}'
    run -1 --separate-stderr agent-stream -n hi
    holds 'map(.kind // .stop // empty) == ["provider", "overflow", "error"]'
    config 'context_window: 1000'
    run -1 --separate-stderr agent-stream -n hi
    holds '.[0].kind == "overflow"'
}

@test "the key stays out of errors, and does not follow a redirect" {
    model chat "$(refusal 401 '{"error":{"message":"Incorrect API key: test-key\u001b[2J"}}')" \
        '{"status":307,"headers":{"Location":"/v2/chat/completions"}}' "$(says followed)"
    run -1 agent-stream -n hi
    [[ $output == *'"kind":"auth"'*"from AGENT_API_KEY"* && $output != *test-key* && $output != *'[2J'* ]]
    run -1 agent-stream -n hi
    [[ $output == *"redirects are not followed"* ]]
    holds 'length == 2' "$REQUESTS"
}

@test "an image that the provider refuses gives way to a note" {
    for api in $APIS; do
        model "$api" "$(refusal 400 '{"error":{"message":"Could not process image"}}')" "$(says ok)"
        run -0 agent-stream <<<'{"type":"user","text":"see","images":[{"media_type":"image/png","data":"aGk="}]}'
        holds 'any(.type == "notice") and .[-1].stop == "end"'
        holds '.[1].turns | length == 1 and (.[0].text | startswith("see\n[An image was left out"))' "$REQUESTS"
    done
}

@test "a signature that the provider refuses is left out" {
    model anthropic '{"text":"a","thinking":"hm"}' "$(refusal 400 '{"error":{"message":"Invalid signature in thinking block"}}')" "$(says ok)"
    records "$(user a)" "$(agent-stream -n a)" "$(user b)" | agent-stream >/dev/null
    holds 'map(.turns | any(.role == "thinking")) == [false, true, false]' "$REQUESTS"
}

@test "HTTPS goes through the proxy, trusts only the CA that it is given, and honours NO_PROXY" {
    model anthropic '{"text":"ok","times":-1}'
    proxy
    run -1 agent-stream -n --base-url https://api.anthropic.com hi
    [[ $output == *"trust store"* && $output != *'"retry"'* && ! -s $REQUESTS ]]
    SSL_CERT_FILE=ca.pem agent-stream -n --base-url https://api.anthropic.com hi >/dev/null
    mkdir store; cp ca.pem store; openssl rehash store
    SSL_CERT_DIR=store agent-stream -n --base-url https://api.anthropic.com hi >/dev/null
    http_proxy=$HTTPS_PROXY NO_PROXY=127.0.0.1 agent-stream -n hi >/dev/null
    holds 'map(.path) == ["/v1/messages", "/v1/messages", "/v1/messages"]' "$REQUESTS"
    [[ $(wc -l <tunnels) -ge 3 && $(sort -u tunnels) == "CONNECT api.anthropic.com:443" ]]
}

@test "OpenSSL's config binds HTTPS" {
    ldd "$BIN/agent-stream" | grep -q libssl || skip "this libcurl does not use OpenSSL"
    model anthropic '{"text":"ok","times":-1}'
    proxy
    printf '%s\n' 'openssl_conf = a' '[a]' 'ssl_conf = b' '[b]' 'system_default = c' '[c]' \
        'SignatureAlgorithms = RSA-PSS+SHA256' >rsa-only.cnf
    SSL_CERT_FILE=ca.pem OPENSSL_CONF=rsa-only.cnf run -1 agent-stream -n --retries 0 --base-url https://api.anthropic.com hi
    [[ $output == *"handshake failure"* && ! -s $REQUESTS ]]
}

@test "a vendor's key goes to its own host or companion address, and a guess takes no other key along" {
    model anthropic '{"text":"ok","times":-1}'
    proxy
    local here=$AGENT_BASE_URL
    unset AGENT_API AGENT_BASE_URL AGENT_API_KEY AGENT_MODEL
    export SSL_CERT_FILE=$WORK/ca.pem
    run -2 agent-stream -n -m claude-x hi
    [[ $output == *"set ANTHROPIC_API_KEY"* ]]
    export ANTHROPIC_API_KEY=vendor-key
    agent-stream -n -m claude-x hi >/dev/null
    agent-stream -n -m claude-x --provider anthropic --base-url https://api.anthropic.com.example.test hi >/dev/null
    agent-stream -n -m claude-x --provider anthropic --base-url "$here" hi >/dev/null
    ANTHROPIC_BASE_URL=$here/ agent-stream -n -m any hi >/dev/null
    ANTHROPIC_API_KEY='' ANTHROPIC_AUTH_TOKEN=token agent-stream -n -m claude-x hi >/dev/null
    mkdir "$CONFIG/keys"; echo filed >"$CONFIG/keys/openai"
    agent-stream -n -m gpt-x hi >/dev/null
    holds 'map([.api, (.headers | .["x-api-key"] // .authorization)]) == [["anthropic", "vendor-key"], ["anthropic", null],
        ["anthropic", null], ["anthropic", "vendor-key"], ["anthropic", "Bearer token"], ["responses", "Bearer filed"]]' "$REQUESTS"

    rm -r "$CONFIG/keys"
    export AGENT_API_KEY=general ANTHROPIC_API_KEY=
    config 'model: claude-x' 'context_window: 9000' 
    stage
    send "$(user hi)" '{"type":"request","id":1,"model":"gpt-x"}'
    await 'done'
    holds '.[0].message | contains("set OPENAI_API_KEY")'
    holds 'length == 6' "$REQUESTS"
}
