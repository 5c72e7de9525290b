#!/usr/bin/env bats
# The providers' own web search.
load ../support/common
load helpers

FOUND='"search":{"query":"tides","url":"https://example.com/a","title":"Tide \u001b[2Jtable"}'

@test "a search is offered only on request, its sources are shown, and it goes back to its model" {
    config 'context_window: 100000'
    for route in 'anthropic claude-x anthropic' 'responses gpt-x openai' 'chat a/x openrouter'; do
        read -r api name provider <<<"$route"
        model "$api" "{$FOUND,\"thinking\":\"hm\",\"text\":\"High at six\",\"calls\":[{\"name\":\"ls\"}]}" '{"text":"end","times":2}'
        run -0 --separate-stderr agent -np --web-search --provider "$provider" -m "$name" go
        # shellcheck disable=SC2154 # run sets stderr
        [[ $output == end && $stderr == *'https://example.com/a  Tide '*table* && $stderr != *$'\e'* ]]
        agent -cnp --provider "$provider" -m "$name" more
        holds 'map(.body.tools | any(.type // "" | test("web_search"))) == [true, true, false]' "$REQUESTS"
        [[ $api == chat ]] || holds '.[1].body | tostring | test("tides")' "$REQUESTS"
        agent-session export --format markdown | grep -q example.com/a
    done
}

@test "a search is charged for, and a provider that has none or refuses it gives a warning" {
    config 'models: {claude-x: {price: {input: 0, output: 0}}}'
    model anthropic "{$FOUND,\"text\":\"High at six\"}" \
        "$(refusal 400 '{"error":{"message":"web search is not enabled for this organization"}}')" '{"text":"ok","times":2}'
    run -0 agent-stream -n --web-search -m claude-x hi
    holds '.[-1] | .cost_usd == 0.01 and .searches == ["tides"] and (.content | map(select(.type == "text").text)) == ["High at six"]'
    run -0 agent-stream -n --text --web-search -m claude-x hi
    [[ $output == *'going on without web search'*ok ]]
    run -0 agent-stream -n --text --web-search hi
    [[ $output == *'scripted has no web search on this route'*ok ]]
}

@test "a paused turn goes back with the searches that it finished, and with no half of one" {
    config 'context_window: 100000'
    local half="${FOUND%\}},\"begins_another\":true}"
    for paused in "$FOUND,\"stop\":\"pause_turn\"" "$half,\"text\":\"So far\",\"stop\":\"pause_turn\"" \
        "$half,\"calls\":[{\"name\":\"ls\"}]"; do
        model anthropic "{\"thinking\":\"hm\",$paused}" '{"text":"end","times":-1}'
        run -0 --separate-stderr agent -np --web-search -m claude-x go
        [[ $output == end ]]
        holds '.[1].body.messages[1].content | map(.type) | .[:3] == ["thinking", "server_tool_use", "web_search_tool_result"]
            and (.[3:] | index("server_tool_use") | not)' "$REQUESTS"
        agent -cnp -m claude-x 'with no search'
        agent -cnp -m other 'with another model'
    done
}
