#!/usr/bin/env bats
# agent-stream against llama.cpp's server. The toy model's words are noise; the server's request
# checks, framing and errors are real.

load ../support/common
load ../agent-stream/helpers
load llama

prepare() { llama 4096; config 'max_output_tokens: 16'; }

@test "it takes a conversation with tools, thinking and its own replies, on every wire" {
    for api in $APIS; do
        records '{"type":"system","text":"Be brief."}' "$TOOL" "$(user go)" \
            "$(reply tool_use "$(text so)" "$(call a)" "$(call b)")" "$(result a found)" >said
        for level in off low; do
            run -0 agent-stream --api "$api" --provider llama.cpp --thinking "$level" <said
            holds '(.[:-1] | map(.text) | add) == .[-1].content[0].text
                and (.[-1] | .stop != "error" and .usage.output > 0 and .usage.input > 0)'
            records "$output" "$(user again)" >>said
        done
        holds '.[-1].usage.cache_read > 0'
    done
}

@test "an overflow is told as one, and a refused image gives way to a note" {
    for api in $APIS; do
        run -1 --separate-stderr agent-stream -n --api "$api" "$(seq 2000)"
        holds 'map(.kind) == ["overflow"]'
        run -0 agent-stream --api "$api" <<<'{"type":"user","text":"see","images":[{"media_type":"image/png","data":"aGk="}]}'
        holds '.[0].type == "notice" and .[-1].type == "assistant"'
    done
}

@test "it is recognised, and its window is learnt" {
    run -0 agent-stream --probe
    holds '.[0] | .provider == "llama.cpp" and .context_window == 4096'
    run -0 agent-stream --list-models --text
    [[ $output == toy.gguf ]]
}
