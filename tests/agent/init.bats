#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031
load ../support/common

converse() { "$ROOT/tests/support/converse" "$@"; }

# A model that nothing is set up for yet, at $URL.
unknown_model() { model "$@" && URL=$AGENT_BASE_URL && unset AGENT_{API,MODEL,API_KEY,BASE_URL}; }
last_key() { tail -n1 "$REQUESTS" | jq -r '.headers | .["x-api-key"] // .authorization // "none"'; }

@test "the wizard hides the key, saves only what has worked, and keeps a draft meanwhile" {
    unknown_model anthropic '{"status":401,"body":{"error":{"message":"bad key"}}}' \
        '{"status":500,"body":"down"}' '{"text":"OK","times":-1}'
    config '# mine' 'max_turns: 7'; cp "$CONFIG/config.yaml" before
    run -130 converse Provider $'custom\n' Address "$URL"$'\n' Protocol $'a\n' 'API key' $' sk-first-secret \n' \
        Model $'scripted\n' 'What now' $'abort\n' -- agent init
    [[ $output == *'bad key'* && $output != *sk-first* && $(last_key) == sk-first-secret ]]
    cmp before "$CONFIG/config.yaml"
    [[ $(stat -c %a "$CONFIG"/keys/*.draft) == 600 ]]

    run -0 converse Provider $'CUSTOM\n' Address "$URL"$'\n' Protocol $'a\n' 'typed before' $'\n' \
        Model $'scripted\n' 'What now' $'r\n' -- agent init
    [[ $output != *sk-first* && $(<"$CONFIG/config.yaml") == "$(<before)"$'\n'* ]]
    [[ $(stat -c %a "$CONFIG"/keys/*) == 600 && $(<"$CONFIG/config.yaml") != *sk-first* ]]
    [[ $(agent-stream --text -n hi) == OK && $(last_key) == sk-first-secret ]]
}

@test "it asks before it replaces, lists a local server's models, and sends it no earlier key" {
    unknown_model chat '{"text":"OK","times":-1}'
    echo '{"data":[{"id":"small"},{"id":"large"}]}' >"$SCRATCH/model/models"
    config 'model: old' 'api_key_command: echo old-secret' 'profiles: {mine: {plan: false}}'
    export AGENT_PROFILE=mine
    run -130 converse Replace $'\n' -- agent init
    run -0 converse Replace $'y\n' Provider $'llama.cpp\n' Address "$URL"$'\n' '2  large' $'2\n' -- agent init
    [[ $output != *'API key'* && $(agent config get model) == large && $(last_key) == none ]]
    [[ $(agent-stream --text -n hi) == OK && $(last_key) == none ]]
}

@test "a vendor's key is saved under its name, and one in the environment is not copied" {
    unknown_model anthropic '{"text":"OK","times":-1}'
    export ANTHROPIC_BASE_URL=$URL
    ANTHROPIC_API_KEY=from-variable converse 'Provider [anthropic]' $'\n' "uses \$ANTHROPIC_API_KEY" $'\n' \
        'Model [' $'\n' -- agent init
    [[ $(last_key) == from-variable && ! -e $CONFIG/keys ]]
    converse Replace $'y\n' Provider $'1\n' 'API key' $'typed-key\n' 'Model [' $'\n' -- agent init
    [[ $(<"$CONFIG/keys/anthropic") == typed-key ]]
    [[ $(agent-stream --text -n hi) == OK && $(last_key) == typed-key ]]
}

@test "a first 'agent' runs the wizard, and Ctrl+C at the key gives the terminal its echo back" {
    run -130 converse 'No model is set' '' Provider $'custom\n' Address $'http://127.0.0.1:1\n' 'responses) [chat]' $'\n' \
        'API key' $'half\003' -- agent
    [[ ! -e $CONFIG/config.yaml && ! -e $CONFIG/keys ]]
    run -130 agent init </dev/null
}

@test "a first 'agent' offers a model for a vendor's key or a local server, and starts" {
    unknown_model chat '{"text":"PONG","times":-1}'
    echo '{"data":[{"id":"coder-embed"},{"id":"tiny"},{"id":"Qwen3-Coder"},{"id":"llama3"}]}' >"$SCRATCH/model/models"
    local port=${URL##*:}
    export AGENT_LOCAL_PORTS=${port%/v1} ANTHROPIC_BASE_URL=$URL ANTHROPIC_AUTH_TOKEN=decoy-token
    run -0 converse 'Use [1]' $'\n' PONG $'\004' -- agent --plain ping
    [[ $output == *"1  claude-"*" at anthropic, with \$ANTHROPIC_AUTH_TOKEN"*"2  Qwen3-Coder at $URL"* ]]
    [[ $(agent config get provider) == anthropic && $(last_key) == 'Bearer decoy-token' && ! -e $CONFIG/keys ]]
    rm "$CONFIG/config.yaml"
    unset ANTHROPIC_BASE_URL
    run -0 converse 'Use [1]' $'2\n' PONG $'\004' -- agent --plain ping
    [[ $(agent config get model) == Qwen3-Coder && $(last_key) == none ]]
}

@test "a cloud is asked for its project and region, and a gateway in a variable is shown and chosen" {
    unknown_model anthropic '{"text":"OK","times":-1}'
    mkdir "$SCRATCH/bin"
    printf '#!/bin/sh\necho google-token\n' >"$SCRATCH/bin/gcloud"
    chmod +x "$SCRATCH/bin/gcloud"
    export PATH=$SCRATCH/bin:$PATH ANTHROPIC_VERTEX_BASE_URL=$URL CLOUD_ML_REGION=eu
    run -0 converse 'Provider [vertex]' $'\n' Project $'mine\n' 'Region [eu]' $'us-east5\n' 'Model [' $'\n' -- agent init
    [[ $output == *"vertex       $URL"* && $output == *bedrock-mantle.REGION.api.aws* && $output != *'{'* ]]
    [[ $(agent-stream --text -n hi) == OK && $(last_key) == 'Bearer google-token' ]]
    holds 'length == 2 and all(.path | test("^/v1/projects/mine/locations/us-east5/"))' "$REQUESTS"
}
