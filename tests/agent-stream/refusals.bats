#!/usr/bin/env bats
# What vendors refuse or need, and what is learnt from their errors.

load ../support/common
load helpers

# refuses TEXT MESSAGE: a 400 for every request whose body holds the text.
refuses() { jq -nc --arg sent "$1" --arg message "$2" '{$sent, times: -1, status: 400, body: {error: {$message}}}'; }
OK='{"text":"ok","times":-1}'
# chunks JSON...: a scripted reply of those events.
chunks() { printf 'data: %s\n\n' "$@" | jq -Rsc '{body: .}'; }
# supervised MODEL RECORD...: one request of the session s-1.
supervised() {
    records "{\"type\":\"configure\",\"session_id\":\"s-1\",\"flags\":{\"model\":\"$1\"}}" "${@:2}" \
        '{"type":"request"}' | agent-stream
}

@test "the image of a failed call follows the results" {
    model anthropic "$OK"
    records "$(user go)" "$(reply tool_use "$(call a)" "$(call b)")" \
        '{"type":"tool_result","id":"a","content":"no","is_error":true,"images":[{"media_type":"image/png","data":"aGk="}]}' \
        "$(result b yes)" | agent-stream
    holds '.[0].turns[3:] | map(.role) == ["result", "result", "user", "image"] and .[0].is_error' "$REQUESTS"
}

@test "Claude 5 shows its notes, streams its calls, and is off or says that it cannot be" {
    model anthropic "$OK"
    records "$TOOL" "$(user go)" | agent-stream -m us.anthropic.claude-opus-5-5
    holds '.[0].body | .thinking.display == "summarized" and (has("output_config") | not)
        and .max_tokens == 128000 and .tools[0].eager_input_streaming' "$REQUESTS"
    for name in claude-haiku-5-5 claude-sonnet-5-5 claude-opus-5-5; do agent-stream -n -m $name --thinking off hi; done >out
    holds '.[1:] | map(.body | [.thinking.type, .output_config.effort])
        == [["disabled", null], ["between_tools", null], ["adaptive", "low"]]' "$REQUESTS"
    holds 'map(.message // empty) == ["claude-opus-5-5 cannot turn thinking off, so it gets the lowest effort"]' out
}

@test "thinking that a new prompt has voided costs no request, or one where the beta is refused" {
    local thought='{"text":"ok","thinking":"hm","times":-1}'
    talk() { # PROMPT
        user more >>past
        { echo "{\"type\":\"system\",\"text\":\"$1\"}" && cat past; } | agent-stream -m claude-opus-5-5 >step
        cat step >>past
    }
    model anthropic "$thought"
    talk old
    talk new
    holds 'length == 2' "$REQUESTS"

    rm past
    model anthropic "$(refuses block_binding 'thinking.adaptive.block_binding: Extra inputs are not permitted')" "$thought"
    talk old
    talk new
    talk new
    holds 'length == 5 and (.[4].turns | map(select(.role == "thinking")) | length) == 1' "$REQUESTS"
    holds '.[4].body.messages[:2] == .[3].body.messages[:2]' "$REQUESTS"
}

@test "what a server refuses is left out, and the next run does not send it" {
    while IFS='|' read -r api name sent message; do
        model "$api" "$(refuses "$sent" "$message")" "$OK"
        config 'thinking: high' 'context_window: 900000'
        run -0 supervised "$name" "$TOOL" "$(user go)"
        holds 'any(.type == "notice") and any(.stop == "end")'
        run -0 supervised "$name" "$TOOL" "$(user go)"
        holds 'all(.type != "retry") and any(.stop == "end")'
        holds 'length == 3 and (.[2].body | has("reasoning") or has("reasoning_effort") or has("thinking"))' "$REQUESTS"
        rm "$CONFIG/config.yaml"
    done <<'END'
responses|gpt-6.2-sol|"summary"|Your organization must be verified to generate reasoning summaries.
anthropic|claude-opus-5-5|eager_input|tools.0.custom.eager_input_streaming: Extra inputs are not permitted
anthropic|deployed|budget_tokens|"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive"
anthropic|deployed|:32000|max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for m-20241022
chat|claude-opus-5-5|cache_control|Unknown parameter: cache_control
chat|gpt-5.2|prompt_cache_key|Unrecognized request argument supplied: prompt_cache_key
END
}

@test "GPT-6 behind a gateway gets Responses, by its name or by the refusal, unless that is missing" {
    model chat "$(refuses '"deployed","stream":true,"stream_options"' 'To use function tools, use /v1/responses')" \
        '{"sent":"\"gpt-5.6-sol\",\"stream\":true,\"store","status":404,"times":-1}' "$OK"
    unset AGENT_API
    for name in gpt-6.2-sol deployed deployed gpt-5.6-sol gpt-5.6-sol; do
        records "$TOOL" "$(user go)" | agent-stream -m $name
    done
    holds 'map(.api) == ["responses", "chat", "responses", "responses", "responses", "chat", "chat"]' "$REQUESTS"
}

@test "a window that an error states is remembered, but the config outranks it" {
    while read -r window message; do
        model chat "$(refuses user "$message")"
        run -1 agent-stream -n hi
        [[ $output == *'"kind":"overflow"'* ]]
        run -0 agent-stream <<<'{"type":"configure"}'
        holds ".[0].context_window == $window"
    done <<'END'
null Input is too long for requested model.
null Too many input tokens. Max input tokens: unknown
32768 The decoder prompt (length 40000) is longer than the maximum model length of 32768.
8193 Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193. Given: 9000 `inputs` tokens
272000 Input tokens exceed the configured limit of 272000 tokens.
131072 The input (265330 tokens) is longer than the model's context length (131072 tokens).
200000 litellm.ContextWindowExceededError: Context Window exceeded for given call. Max Input Tokens=200000, Got=200001
131072 Requested token count exceeds the model's maximum context length of 131,072 tokens
END
    config 'context_window: 500000'
    run -0 agent-stream <<<'{"type":"configure"}'
    holds '.[0].context_window == 500000'
}

@test "a model is known under each cloud's and gateway's name" {
    model chat
    for name in claude-haiku-4-5@20251001 eu.anthropic.claude-haiku-4-5-20251001-v1:0 anthropic/claude-haiku-4.5; do
        run -0 agent-stream <<<"{\"type\":\"configure\",\"flags\":{\"model\":\"$name\"}}"
        holds '.[0].context_window == 200000'
    done
}

@test "a session's requests are routed to one cache, and Claude gets its marks through any gateway" {
    model chat "$OK"
    config 'context_window: 9000'
    for pair in xai:m mistral:m 'openrouter:~anthropic/claude-opus-latest' generic:claude-opus-5-5 generic:m; do
        AGENT_PROVIDER=${pair%:*} supervised "${pair#*:}" "$(user go)"
    done
    holds '.[0].headers["x-grok-conv-id"] == "s-1" and .[1].headers["x-affinity"] == "s-1"
        and .[1].body.prompt_cache_key == "s-1" and .[2].headers["x-session-id"] == "s-1"
        and map(.body | tojson | contains("cache_control")) == [false, false, true, true, false]' "$REQUESTS"
}

@test "usage is counted wherever a vendor puts it" {
    local end='"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":5'
    model chat "$(chunks "{$end"',"total_tokens":175}}')" "$(chunks "{$end"',"cached_tokens":60}}')" \
        "$(chunks "{$end"'},"timings":{"cache_n":90,"prompt_n":10}}')" "$(chunks "{$end"',"cost":0.25}}')" \
        "$(chunks "{$end"',"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":2}}}')" \
        "$(chunks "{$end"',"total_tokens":175,"completion_tokens_details":{"reasoning_tokens":70}}}')"
    for _ in 1 2 3 4 5 6; do agent-stream -n hi; done >out
    holds 'map(select(.usage) | [.usage.input, .usage.cache_read, .usage.output, .cost_usd]) == [[100, 0, 75, null],
        [40, 60, 5, null], [10, 90, 5, null], [100, 0, 5, 0.25], [100, 0, 5, 2.25], [100, 0, 75, null]]' out
}

@test "a busy provider is waited for longer than a broken one, unless retries is set" {
    model chat '{"status":529,"times":3}' '{"status":502,"times":3}' '{"status":429,"times":3}' \
        "$(chunks '{"error":{"code":"slow_down","message":"Wait"}}')" "$(says ok)" '{"status":500,"times":4}' '{"status":529,"times":-1}'
    run -0 agent-stream -n hi
    run -1 agent-stream -n hi
    run -1 agent-stream -n --retries 1 hi
    holds 'length == 11 + 4 + 2' "$REQUESTS"
}

@test "a token that has expired is fetched again, once" {
    model chat '{"status":401}' "$(says ok)" '{"status":401,"times":-1}'
    unset AGENT_API_KEY
    # shellcheck disable=SC2016
    config 'api_key_command: echo >>runs; echo token-$(wc -l <runs)'
    run -0 agent-stream -n hi
    run -1 agent-stream -n hi
    holds 'map(.headers.authorization[7:]) == ["token-1", "token-2", "token-3", "token-4"]' "$REQUESTS"
    model chat "$(refusal 400 '{"error":{"message":"API key expired."}}')" "$(says ok)"
    unset AGENT_API_KEY
    run -0 agent-stream -n hi
}

@test "past calls with no tools suit both vLLM and a gateway to Claude" {
    model chat "$OK"
    records "$(user go)" "$(reply tool_use "$(call a)")" "$(result a x)" | agent-stream
    holds '.[0].body.tool_choice == "none"' "$REQUESTS"
}

@test "Kimi K3 gets an effort, and a refusal keeps its reason" {
    model chat "$OK"
    agent-stream -n --provider moonshot -m kimi-k3 --thinking max hi
    holds '.[0].body | .reasoning_effort == "max" and (has("thinking") | not)' "$REQUESTS"
    run -0 agent-stream --decode --api anthropic < <(printf 'data: %s\n\n' \
        '{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"Why not"}}}')
    holds '.[-1] | .stop == "refusal" and .refusal == "Why not"'
}

@test "a </think> with no opener ends the thinking, unless the reply only speaks of it" {
    # shellcheck disable=SC2016
    local texts=($'hm\n</think>so' 'hm</think>so' 'the </think> tag' 'a `</think>` b' $'```\n</think>\n```' 'a <think>b</think>c')
    for text in "${texts[@]}"; do says "$text"; done >script
    mapfile -t replies <script
    model chat "${replies[@]}"
    for text in so so "${texts[@]:2}"; do [[ $(agent-stream -n --text hi) == "$text" ]]; done
}

@test "a spending limit is a quota, whatever its status, and so is neither waited for nor a bad key" {
    while read -r code message; do
        model chat "$(refusal "$code" "{\"error\":{\"message\":\"$message\"}}")"
        run -1 --separate-stderr agent-stream -n hi
        holds 'map(.kind) == ["quota"]'
    done <<'END'
400 You have reached your specified API usage limits.
400 Budget has been exceeded! Current cost: 11, Max budget: 10
403 Key limit exceeded (total limit)
429 Your team has either used all available credits or reached its monthly spending limit.
END
}
