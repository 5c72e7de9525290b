#!/usr/bin/env bats
load ../support/common

USER_PATH=$PATH
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}

@test "each task of the evaluation fails as it is given, and passes with its solution" {
    PATH=$BIN:$USER_PATH run -0 "$ROOT/tests/eval/run" --verify
    [[ $output == *sound* ]]
}
