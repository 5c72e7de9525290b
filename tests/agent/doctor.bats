#!/usr/bin/env bats
load ../support/common

@test "a sound setup passes, with the model asked once and confinement tried" {
    model chat "$(says OK)"
    run -0 agent doctor
    [[ $output == *"ok    model        scripted answers at $AGENT_BASE_URL (chat), with the key from AGENT_API_KEY"* ]]
    [[ $output == *'ok    confinement  '*[Ll]andlock* && $output != *test-key* ]]
    run -0 agent doctor --offline --sandbox off
    [[ $output == *'tools are not confined'* && $(wc -l <"$REQUESTS") == 1 ]]
}

@test "each fault is reported with its fix" {
    run -1 agent doctor
    [[ $output == *"FAULT model        no model is set; run 'agent init'"* ]]

    model chat '{"status":401,"body":{"error":{"message":"bad key"}}}'
    mkdir .agent "$CONFIG/keys" ../path; install -m644 /dev/null "$CONFIG/keys/openai"; touch ../file
    ln -s "$(command -v bash)" "$(command -v git)" "$(command -v true)" ../path
    run -1 env PATH="$SCRATCH/path" XDG_STATE_HOME="$SCRATCH/file" "$BIN/agent" doctor
    [[ $output == *"note  project "*"run 'agent trust'"* && $output == *"chmod 600 '$CONFIG/keys/openai'"* ]]
    [[ $output == *'FAULT state '*XDG_STATE_HOME* && $output == *'install the package ripgrep'* ]]
    [[ $output == *'FAULT model '*'bad key'* ]]

    config 'modle: x'
    run -1 agent doctor
    [[ $output == "FAULT config       $CONFIG/config.yaml:1: unknown key 'modle'"* ]]
}

@test "--live tries a call, thinking, the cache and an image, and its report is fit to share" {
    local call='{"thinking":"hm","calls":[{"name":"lookup","input":{"number":523}}]}'
    for api in anthropic chat responses; do
        model "$api" "$call" '{"text":"It is heron","usage":{"cache_read":5000}}' "$(says Green)"
        run -0 --separate-stderr agent doctor --live
        [[ $(grep -c ^ok <<<"$output") == 5 && $output == *"scripted at generic, by $api"* ]]
        holds '.[1].turns[-1].text == "heron" and .[2].turns[-1].role == "image"' "$REQUESTS"
    done
    model chat "$call" "$(says 'No idea')" '{"status":400,"body":{"error":{"message":"no image input"}}}' "$(says green)" \
        '{"status":401,"body":{"error":{"message":"org-secret has no key test-key"}}}'
    run -1 agent doctor --live
    [[ $output == *'FAULT tool result'*'note  cache'*'note  image        the provider refuses images'* ]]
    run -1 agent doctor --live
    [[ $output == *'FAULT tool call    the request failed: auth, HTTP 401'* && ! $output =~ secret|test-key|127.0|$HOME ]]
}
