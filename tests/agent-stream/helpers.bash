#!/usr/bin/env bash
# What the tests of agent-stream share.

export APIS='anthropic chat responses'
export TOOL='{"type":"tool","name":"read","description":"Read","parameters":{"type":"object","properties":{}}}'

prepare() { config 'retry_delay: 0'; }

records() { printf '%s\n' "$@"; }
user() { echo "{\"type\":\"user\",\"text\":\"$1\"}"; }
result() { echo "{\"type\":\"tool_result\",\"id\":\"$1\",\"content\":\"$2\"}"; }
# reply STOP BLOCK...
reply() {
    local IFS=,
    echo "{\"type\":\"assistant\",\"model\":\"scripted\",\"stop\":\"$1\",\"content\":[${*:2}]}"
}
text() { echo "{\"type\":\"text\",\"text\":\"$1\"}"; }
call() { echo "{\"type\":\"tool_call\",\"id\":\"$1\",\"name\":\"read\",\"input\":{}}"; }
# refusal STATUS BODY: a scripted HTTP error.
refusal() { echo "{\"status\":$1,\"body\":$2}"; }

# Starts agent-stream as a stage: write to it with send, and read from it with await.
stage() {
    mkfifo to from
    background sh -c 'exec agent-stream <to >from'
    exec {TO}>to {FROM}<from
    send '{"type":"configure","version":1}'
    await ready
}
send() { printf '%s\n' "$@" >&"$TO"; }
# await TYPE: leaves the records up to the next one of that type in $output.
await() {
    local line
    output=
    while read -r -t 30 line <&"$FROM"; do
        output+=$line$'\n'
        [[ $line != "{\"type\":\"$1\""* ]] || return 0
    done
    echo "no $1 record came after: $output" && return 1
}

# proxy [HOST...]: puts the model behind TLS, as those hosts and the main vendors', through a CONNECT proxy.
proxy() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
        -addext "subjectAltName=$(printf 'DNS:%s,' "$@" api.anthropic.com api.openai.com)DNS:api.anthropic.com.example.test" \
        -keyout key.pem -out ca.pem 2>/dev/null
    background python3 -IS "${BASH_SOURCE[0]%/*}/proxy" "$AGENT_BASE_URL" >port
    eventually test -s port
    HTTPS_PROXY=http://127.0.0.1:$(<port)
    export HTTPS_PROXY
}
