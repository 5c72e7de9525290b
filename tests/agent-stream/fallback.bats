#!/usr/bin/env bats
# Other models: for when one fails, for summaries and for subagents.
load ../support/common
load helpers

# by MODEL REPLY: the reply, for every request to that model.
by() { echo "{\"sent\":\"\\\"model\\\":\\\"$1\\\"\",\"times\":-1,${2#\{}"; }
asked() { jq -r .body.model "$REQUESTS" | xargs; }
QUOTA='{"status":429,"body":{"error":{"code":"insufficient_quota","message":"No money"}}}'

@test "a run goes on past models that are down, broke or set up wrongly, and does not ask them again" {
    model chat "$(by scripted '{"text":"half an answer","cut":2}')" "$(by poor "$QUOTA")" \
        "$(by typo "$(refusal 404 {})")" "$(calls ls '{}')" "$(says fine)"
    config 'context_window: 100000' 'fallback: [poor, scripted, typo, bad/m, spare/good]' \
        "providers: {bad: {base_url: nowhere}, spare: {api: anthropic, base_url: $AGENT_BASE_URL, api_key_command: echo spare-key}}"
    run -0 --separate-stderr agent -np go
    # shellcheck disable=SC2154 # run sets stderr
    [[ $output == fine && $stderr == *'going on with poor, as scripted'*'No money'*'going on with spare/good'* ]]
    [[ $(asked) == 'scripted scripted scripted poor typo good good' ]]
    holds '.[-1].headers | .["x-api-key"] == "spare-key" and .authorization == null' "$REQUESTS"
    holds 'map(select(.type == "assistant").model) == ["spare/good", "spare/good"]' "$(agent-session path)"
}

@test "a bad key is not hidden by a fallback, and the last model's failure is the run's" {
    model chat "$(refusal 401 '{"error":{"message":"Bad key"}}')" "$(by scripted "$QUOTA")" "$(by other "$QUOTA")"
    run -1 agent -np --fallback other go
    [[ $output == 'agent: HTTP 401: Bad key; check the API key (from AGENT_API_KEY)' ]]
    run -1 agent -cnp go
    [[ $output == "agent: HTTP 429: No money; check the account's plan and balance" ]]
    run -1 agent -cnp --fallback other go
    [[ ${lines[-1]} == 'agent: other: HTTP 429: No money'* && $(asked) == 'scripted scripted scripted other' ]]
}

@test "after an outage that outlasts the repeats, the user is told how to go on" {
    model chat '{"status":529,"body":"overloaded","headers":{"retry-after-ms":"1"},"times":11}' "$(says back)"
    run -1 agent -np go
    [[ ${lines[-1]} == *'go on with: agent -c' ]]
    [[ $(agent -cnp again) == back ]]
}

@test "summaries and a profile's subagents have models of their own" {
    seq -f 'line %g of a long file' 500 >long.txt
    local read='{"calls":[{"name":"read","input":{"path":"long.txt"}}],"usage":{"input":5000,"output":1}}'
    for summary in '{"text":"THE SUMMARY"}' "$QUOTA"; do
        model chat "$(by cheap "$summary")" "$(by small "$(says found)")" '{"sent":"<transcript>","text":"THE SUMMARY"}' \
            "$(calls spawn_agent '{"task":"look","profile_id":"scout"}')" "$read" "$(says end)"
        rm "$CONFIG/config.yaml"
        config 'context_window: 8000' 'summary_model: far/cheap' 'profiles: {scout: {model: far/small}}' \
            "providers: {far: {api: responses, base_url: $AGENT_BASE_URL, context_window: 50000}}"
        run -0 --separate-stderr agent -np --output ndjson go
        [[ $(asked) == 'scripted small scripted cheap scripted'* ]]
        holds 'any(.summary? // "" | test("THE SUMMARY")) and (map(select(.type == "status" and (has("parent") | not)))[-1].context_window == 8000)'
    done
}
