#!/usr/bin/env bats
# Resources and prompts.
load ../support/common
load servers

@test "resources and prompts are listed and read from the shell, on stdio and over HTTP" {
    export MCP_LIBRARY=1
    on_stdio a old; on_http b current
    for name in a b; do
        [[ $(agent-mcp call "$name" list_resources) == $'note://a\ta\t1 2\nnote://b\tb\t' ]]
        [[ $(agent-mcp call "$name" read_resource uri=note://a) == 'inside a' ]]
        [[ $(agent-mcp prompt "$name" review a.c be brief) == $'{"file": "a.c", "focus": "be brief"}\n[assistant]\nGladly' ]]
    done
    [[ $(agent-mcp prompt a) == $'review file [focus]\tReview a file' ]]
    [[ $(agent-mcp prompt a review x file=y) == '{"file": "y", "focus": "x"}'* ]]
    run -2 agent-mcp prompt a review focus=x
    [[ $output == *"used so: review file [focus]" ]]
    run -1 agent-mcp call a read_resource uri=other://a
    [[ $output == *"no such thing" ]]
}

@test "the user sends a prompt or a resource with /mcp, and rules hold for the model's reads" {
    on_stdio a current 'env: {MCP_LIBRARY: 1}'; on_stdio b current 'env: {MCP_LIBRARY: 1}'
    config 'permissions: {deny: [mcp__b__read_resource]}'
    model anthropic "$(says one)" "$(says two)" "$(calls mcp_search '{"query":"resources","server":"a"}')" \
        "$(uses a read_resource '{"uri":"note://a"}')" "$(uses b read_resource '{"uri":"note://a"}')" "$(says three)"
    run -0 agent -np '/mcp a review "my file" be brief'
    run -0 agent -np '/mcp a note://b what is this?'
    run -0 agent -np --sandbox read-only go
    holds '(.[0].turns[0].text | startswith("{\"file\": \"my file\", \"focus\": \"be brief\"}"))
        and (.[1].turns | any(.role == "image") and any(.text | strings | startswith("what is this?\n\n[the resource note://b]")))
        and (last.turns | map(select(.role == "result")) | (.[0].text | test("read_resource")) and .[1].text == "inside a" and .[2].is_error)' "$REQUESTS"
    run agent-loop <<<'{"type":"user","remote":true,"text":"/mcp a note://a"}'
    holds 'last.error.message | test("a client cannot attach")'
    run -1 agent -np '/mcp a'
    [[ $output == *"name one of its prompts: review file [focus]"* ]]
    run -0 agent -np /mcp
    [[ $output == *"'a': connected"*"'b': connected"* ]]
}
