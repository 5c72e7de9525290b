#!/usr/bin/env bash
# llama WINDOW: starts llama-server on a toy model, one token to a byte, and aims our programs at
# it. The test is skipped if either is missing.

SERVER=$(command -v llama-server || true)
GENERATOR=$(cd "$ROOT" && realpath -m "${TOY_MODEL:-../shared/llama/toy-model}")

llama() {
    [[ -n $SERVER ]] || skip "llama-server is not on PATH"
    [[ -x $GENERATOR ]] || skip "there is no $GENERATOR; set TOY_MODEL"
    "$GENERATOR" "$SCRATCH/toy.gguf"
    background "$SERVER" -m "$SCRATCH/toy.gguf" --host 127.0.0.1 --port 0 -c "$1" -np 1 -n 12 \
        --offline >"$SCRATCH/llama.log" 2>&1
    eventually grep -q 'server is listening on' "$SCRATCH/llama.log"
    AGENT_BASE_URL=$(sed -n 's/.*server is listening on //p' "$SCRATCH/llama.log")/v1
    export AGENT_BASE_URL AGENT_MODEL=toy
}
