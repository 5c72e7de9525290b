#!/usr/bin/env bats
# What differs between vendors and models, and where keys come from.

load ../support/common
load helpers

@test "each vendor gets its own thinking switch and cap field" {
    model chat '{"text":"ok","times":-1}'
    run -0 agent-stream --list-vendors --text
    ((${#lines[@]} == 24))
    for vendor in $output; do
        [[ $vendor =~ anthropic|chatgpt|foundry|bedrock|vertex ]] || agent-stream -n --provider "$vendor" --thinking medium --max-output-tokens 99 "$vendor" >/dev/null
    done
    holds 'map({key: .turns[0].text, value: (.body | del(.model, .messages, .stream, .stream_options))}) | from_entries == {
        openai: {max_completion_tokens: 99, store: false, reasoning_effort: "medium"},
        deepseek: {max_tokens: 99, thinking: {type: "enabled"}, reasoning_effort: "high"},
        minimax: {max_completion_tokens: 99, reasoning_split: true},
        qwen: {max_tokens: 99, enable_thinking: true, thinking_budget: 8192},
        xiaomi: {max_completion_tokens: 99, thinking: {type: "enabled"}},
        zai: {max_tokens: 99, thinking: {type: "enabled", clear_thinking: false}, reasoning_effort: "high"},
        moonshot: {max_completion_tokens: 99, thinking: {type: "enabled"}},
        openrouter: {max_tokens: 99, reasoning: {effort: "medium"}},
        gemini: {max_tokens: 99, reasoning_effort: "medium"}, groq: {max_completion_tokens: 99, reasoning_effort: "medium"},
        mistral: {max_tokens: 99, reasoning_effort: "high"}, xai: {max_tokens: 99, reasoning_effort: "medium"},
        lmstudio: {max_tokens: 99, reasoning_effort: "medium"}, azure: {max_completion_tokens: 99, reasoning_effort: "medium"},
        "zai-coding": {max_tokens: 99, thinking: {type: "enabled", clear_thinking: false}, reasoning_effort: "high"},
        "kimi-coding": {max_tokens: 99, thinking: {type: "enabled"}},
        ollama: {max_tokens: 99, reasoning_effort: "medium"},
        "llama.cpp": {max_tokens: 99, chat_template_kwargs: {enable_thinking: true}},
        vllm: {max_tokens: 99, chat_template_kwargs: {enable_thinking: true}}}' "$REQUESTS"
}

@test "a thinking level becomes what the model takes" {
    model anthropic '{"text":"ok","times":-1}'
    while read -r api name level; do
        agent-stream -n --api "$api" -m "$name" --thinking "$level" hi >/dev/null
    done <<'END'
anthropic unknown high
anthropic claude-haiku-4-5-20251001 low
anthropic claude-opus-4-6 xhigh
anthropic claude-opus-4-8 xhigh
anthropic claude-opus-4-8 off
responses gpt-5.2 max
responses gpt-5.2 off
responses gpt-4o high
END
    holds 'map(.body | [.thinking.type, .thinking.budget_tokens // (.output_config // .reasoning).effort, .max_tokens]) == [
        ["enabled", 16384, 32000], ["enabled", 2048, 64000], ["adaptive", "high", 128000], ["adaptive", "xhigh", 128000],
        [null, null, 128000], [null, "xhigh", null], [null, "none", null], [null, null, null]]' "$REQUESTS"
}

@test "Mistral and xAI get the efforts that each model has" {
    model chat '{"text":"ok","times":-1}'
    while read -r vendor name level; do
        agent-stream -n --provider "$vendor" -m "$name" --thinking "$level" hi >/dev/null
    done <<'END'
mistral mistral-small-latest low
mistral mistral-small-latest off
mistral mistral-large-latest low
mistral codestral-latest high
xai grok-4.7 max
xai grok-4.7 off
END
    holds 'map(.body.reasoning_effort) == ["high", "none", "low", null, "xhigh", "low"]' "$REQUESTS"
}

@test "a level that the model refuses is left out from then on, with a warning" {
    model chat "$(refusal 400 '{"error":"Model does not support parameter reasoningEffort"}')" '{"text":"ok","times":2}'
    config 'thinking: high' 'context_window: 9000'
    stage
    send "$(user hi)" '{"type":"request","id":1}' '{"type":"request","id":2}'
    await 'done'
    holds 'any(.type == "notice" and (.message | contains("thinking level"))) and any(.stop == "end")'
    await 'done'
    holds 'map(.body.reasoning_effort) == ["high", null, null]' "$REQUESTS"
}

@test "inline_think_tags: false leaves a leading <think> as text" {
    model chat '{"text":"<think>hm</think>so","pieces":5,"times":2}'
    [[ $(agent-stream -n --text hi) == so ]]
    config 'inline_think_tags: false'
    [[ $(agent-stream -n --text hi) == '<think>hm</think>so' ]]
}

@test "each Chat vendor is sent back what it needs of an earlier reply" {
    model chat '{"text":"ok","times":-1}'
    back() { # VENDOR DELTA...
        printf 'data: {"model":"anthropic/m","choices":[{"delta":%s}]}\n\n' "${@:2}" >body
        records 'data: [DONE]' '' >>body
        records "$TOOL" "$(user go)" "$(agent-stream --decode <body)" "$(result c x)" |
            agent-stream --provider "$1" -m anthropic/m >/dev/null
    }
    local call='{"tool_calls":[{"id":"c","function":{"name":"read"}}]}'
    back deepseek "$call"
    back generic '{"reasoning":"hm"}' "$call"
    back groq '{"reasoning":"hm"}' "$call"
    back minimax '{"content":"<think>hm</think>so"}' "$call"
    back gemini "$call"
    back gemini '{"tool_calls":[{"id":"c","function":{"name":"read"},"extra_content":{"google":{"thought_signature":"sig"}}}]}'
    back openrouter '{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","signature":""}]}' \
        '{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s"},{"type":"reasoning.encrypted","data":"d"}]}' "$call"
    back mistral '{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}]}' '{"content":"so"}' "$call"
    holds '.[7].body.messages[1].content == [{type: "thinking", thinking: [{type: "text", text: "hm"}]}, {type: "text", text: "so"}]' "$REQUESTS"
    holds 'map(.body.messages[1]) | .[0].reasoning_content == "" and .[1].reasoning == "hm" and (.[2] | has("reasoning") | not)
        and .[3].content == "<think>hm</think>so"
        and (.[4:6] | map(.tool_calls[0].extra_content.google.thought_signature)) == ["skip_thought_signature_validator", "sig"]
        and .[6].reasoning_details == [{type: "reasoning.text", text: "ab", signature: "s"}, {type: "reasoning.encrypted", data: "d"}]' "$REQUESTS"
    holds '.[6].body.messages[2].content[0].cache_control.type == "ephemeral"' "$REQUESTS"
}

@test "the address tells the protocol, unless that is set" {
    model chat '{"text":"ok","times":-1}'
    unset AGENT_API
    local root=${AGENT_BASE_URL%/v1}
    agent-stream -n --base-url "$root/api/paas/v4/" hi >/dev/null
    agent-stream -n --base-url "$root/anthropic" hi >/dev/null
    [[ $(agent-stream -n --base-url "$root/anthropic" --api responses hi) == *"the address suggests 'anthropic'"* ]]
    agent-stream -n --base-url "$root/deploy?api-version=1" hi >/dev/null
    holds 'map(.path) == ["/api/paas/v4/chat/completions", "/anthropic/v1/messages", "/anthropic/responses",
        "/deploy/chat/completions?api-version=1"]' "$REQUESTS"
}

@test "a local server is recognised by its answers" {
    model chat '{"text":"ok","headers":{"Server":"llama.cpp"}}' \
        '{"body":"data: {\"system_fingerprint\":\"vllm-1\",\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n"}'
    [[ $(agent-stream --probe --jq .provider) == llama.cpp ]]
    [[ $(agent-stream --probe --jq .provider) == vllm ]]
}

@test "prices and windows come from config, then the table, then the server" {
    model chat '{"text":"ok","usage":{"input":1000,"output":100,"cache_read":2000},"times":-1}'
    echo '{"data":[{"id":"models/mine"},{"id":"gpt-4o","context_length":5},{"id":"theirs","max_model_len":77}]}' >"$SCRATCH/model/models"
    config 'models:' '  mine: {context_window: 1234, price: {input: 1, output: 10}}'
    [[ $(agent-stream -n -m mine --jq '.cost_usd // empty' hi) == 0.004 ]]
    [[ $(agent-stream -n -m gpt-4o-2024-08-06 --jq '.cost_usd // empty' hi) == 0.006 ]]
    [[ -z $(agent-stream -n -m gpt-4o --provider vllm --jq '.cost_usd // empty' hi) ]]
    run -0 agent-stream --list-models
    holds 'map([.id, .context_window, .price.output]) == [["mine", 1234, 10], ["gpt-4o", 128000, 10], ["theirs", 77, null]]'
    run -0 agent-stream --probe -m theirs
    holds '.[0] | .provider == "generic" and .api == "chat" and .key_source == "AGENT_API_KEY" and .context_window == 77'
}

@test "a list of models is read page by page" {
    model anthropic
    echo '{"data":[{"id":"a","max_input_tokens":5}],"has_more":true,"last_id":"a"}' >"$SCRATCH/model/models"
    echo '{"data":[{"id":"b"}],"has_more":false,"last_id":"b"}' >"$SCRATCH/model/models?limit=1000&after_id=a"
    run -0 agent-stream --list-models
    holds 'map([.id, .context_window]) == [["a", 5], ["b", null]]'
}

@test "OpenAI's organization and project go only to OpenAI's address" {
    model responses '{"text":"ok","times":2}'
    OPENAI_ORG_ID=org-1 agent-stream -n hi >/dev/null
    OPENAI_ORG_ID=org-1 OPENAI_PROJECT_ID=proj_2 OPENAI_BASE_URL=$AGENT_BASE_URL agent-stream -n hi >/dev/null
    holds 'map(.headers | [.["openai-organization", "openai-project"]]) == [[null, null], ["org-1", "proj_2"]]' "$REQUESTS"
}

@test "a key comes from a file however it was saved, or from a command" {
    model chat '{"text":"ok","times":-1}'
    unset AGENT_API_KEY
    printf '\xef\xbb\xbf\r\nfiled \r\n' >"$CONFIG/key"
    echo 'api_key_file: key' >"$CONFIG/config.yaml"
    agent-stream -n hi >/dev/null
    echo 'api_key_command: echo printed | tac; echo notes' >"$CONFIG/config.yaml"
    mkdir bin; echo 'echo planted' >bin/tac; chmod +x bin/tac # as a tool could
    PATH=$PWD/bin:$PATH agent-stream -n hi >/dev/null
    holds 'map(.headers.authorization) == ["Bearer filed", "Bearer printed"]' "$REQUESTS"
    echo 'api_key_command: echo locked >&2; exit 3' >"$CONFIG/config.yaml"
    run -2 agent-stream -n hi
    [[ $output == *"status 3: locked"* ]]
    AGENT_API_KEY=$'a\rX-More: b' run -2 agent-stream -n hi
    [[ $output != *X-More* ]]
}

@test "an old GPT that the table lacks is not asked for its reasoning" {
    model responses "$(says fine)"
    agent-stream -n --model gpt-4-turbo --thinking high hi
    holds '.[0].body | has("include") or has("reasoning") | not' "$REQUESTS"
}

@test "a prompt that Ollama cut to its window is an overflow, not an answer" {
    model chat '{"text":"whole","usage":{"input":4000}}' '{"text":"part","usage":{"input":4096}}'
    echo '{"models":[{"name":"a","context_length":9},{"name":"scripted:latest","context_length":4096}]}' >"$SCRATCH/model/ps"
    run -0 agent-stream -n --provider ollama --text short
    run -1 --separate-stderr agent-stream -n --provider ollama --text long
    [[ -z $output && ${stderr-} == *"window of 4096 tokens"*OLLAMA_CONTEXT_LENGTH* ]]
}

@test "Z.ai alone is asked to stream its calls" {
    model chat '{"text":"ok","times":2}'
    for vendor in zai deepseek; do records "$TOOL" "$(user go)" | agent-stream --provider "$vendor" >/dev/null; done
    holds 'map(.body.tool_stream) == [true, null]' "$REQUESTS"
}

@test "each protocol's count of reasoning tokens is reported, as part of the output" {
    decode() { printf 'data: %s\n\n' "${@:2}" | agent-stream --decode --api "$1"; }
    {
        decode chat '{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}],"usage":{"completion_tokens":9,"completion_tokens_details":{"reasoning_tokens":7}}}' '[DONE]'
        decode responses '{"type":"response.output_text.delta","output_index":0,"delta":"a"}' \
            '{"type":"response.completed","response":{"status":"completed","usage":{"output_tokens":9,"output_tokens_details":{"reasoning_tokens":7}}}}'
        decode anthropic '{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a"}}' \
            '{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":9,"output_tokens_details":{"thinking_tokens":7}}}' \
            '{"type":"message_stop"}'
    } >replies
    holds 'map(select(.type == "assistant") | [.usage.output, .reasoning_tokens]) == [[9, 7], [9, 7], [9, 7]]' replies
}

@test "GPT on Responses edits by a plain patch, which goes back as it came" {
    local patch=$'*** Begin Patch\n*** Add File: new.txt\n+say "h\\i"\n*** End Patch'
    model responses "$(jq -nc --arg input "$patch" '{thinking: "hm", calls: [{name: "apply_patch", $input}]}')" '{"text":"ok","times":-1}'
    run -0 agent -p -n -m gpt-6.2-sol go
    [[ $(<new.txt) == 'say "h\i"' ]]
    holds '(.[0].tools | index("apply_patch"))
        and (.[1].body.input[-2:] | map(.type) == ["custom_tool_call", "custom_tool_call_output"] and (.[0].id | startswith("ctc")))' "$REQUESTS"
    [[ $(jq -rs '.[1].body.input[-2].input' "$REQUESTS") == "$patch" ]]
    run -0 agent -p -n -c -m gpt-4.1 more
    holds '.[2] | (.tools | index("apply_patch") | not) and (.body.input | any(.type == "function_call"))' "$REQUESTS"
}
