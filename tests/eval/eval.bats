#!/usr/bin/env bats
# shellcheck disable=SC2016 # the commands are for the harness's shell
load ../support/common

@test "the evaluation counts what is solved, turns and tokens, and no agent can read a check" {
    local peek="cat $ROOT/tests/eval/tasks/tune/json-setting.txt"
    model chat "$(calls bash "{\"command\":\"$peek; sed -i 8s/30/45/ config/services.json\"}")" \
        '{"text":"Done.","usage":{"input":7,"cache_read":100,"output":1}}' "$(says 'Done.')"
    run -0 "$ROOT/tests/eval/run" json-setting shell-spaces
    [[ $(tr -s ' ' <<<"$output") == *$'json-setting yes 2 117 6 \nshell-spaces no 1 10 5 \ntotal 1 of 2 3 127 11 138 tokens'* ]]
    holds '.[1].turns[-1].text | test("Permission denied")' "$REQUESTS"

    model chat '{"text":"Hello.","times":-1}'
    run -0 "$ROOT/tests/eval/run" json-setting --max-turns 2 --max-output 9 \
        --command "$peek || sed -i 8s/30/45/ config/*"'; while agent-stream "$1"; do :; done'
    [[ $(tr -s ' ' <<<"$output") == *'json-setting yes 2 20 10 out of turns'* ]]
    holds 'length == 2 and all(.body | .max_tokens // .max_completion_tokens | . == 9)' "$REQUESTS"
}
