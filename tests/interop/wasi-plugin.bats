#!/usr/bin/env bats
load ../support/common

USERS_PATH=$PATH

@test "the C example, compiled to WASI, counts a workspace's file and no other" {
    runtime=$(PATH=$USERS_PATH command -v wasmtime || PATH=$USERS_PATH command -v wasmer) ||
        skip "needs wasmtime or wasmer on PATH"
    clang --target=wasm32-wasi -x c -o /dev/null - <<<'int main(void) { return 0; }' 2>/dev/null ||
        skip "needs clang, lld, wasi-libc and libclang-rt-dev-wasm32"
    clang --target=wasm32-wasi -O2 -Wall -Wextra -Werror -o "$CONFIG/count.wasm" "$ROOT/examples/plugins/count.c"
    config 'plugins: [{path: count.wasm, allow_fs: true}]'
    printf 'one "two"\n\tthree é\n' | tee ../outside >text
    PATH=$PATH:${runtime%/*}

    run -0 agent-hook list
    holds 'map([.name, .source]) == [["count", "plugin:count"]]'
    run -0 agent-hook < <(printf '{"type":"tool_call","id":"a","name":"count","input":{"path":"%s"}}\n' text ../outside)
    holds '.[0].content == "2 lines, 4 words, 20 bytes" and .[1].is_error and (.[1].content | test("outside the workspace"))'
}
