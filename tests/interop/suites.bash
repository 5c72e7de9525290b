#!/usr/bin/env bash
# Other projects' own tests must end the same way as a call of a prompt, confined and journalled, as
# they do bare. suites.allowed lists those that do what the policy forbids.
# shellcheck disable=SC2016 # the commands are for later

# same_results COMMAND: it prints a line for each test, with its name first and then its outcome.
same_results() {
    bash -c "$1" 2>&1 </dev/null | sort >"$SCRATCH/bare"
    echo "$1" >run-suite
    (($(wc -l <"$SCRATCH/bare") > 20))
    checkpoints "begin r" '$bash run-suite >confined 2>&1' "end r"
    sed '/^#/d; /^$/d' "$BATS_TEST_DIRNAME/suites.allowed" >"$SCRATCH/allowed"
    echo "# $(wc -l <"$SCRATCH/bare") results" >&3
    diff <(grep -vEf "$SCRATCH/allowed" "$SCRATCH/bare") <(sort confined | grep -vEf "$SCRATCH/allowed")
}

prepare() {
    export TMPDIR=$WORK/tmp
    mkdir "$TMPDIR"
}
