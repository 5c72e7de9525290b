#!/usr/bin/env bats
# Runs the steps of the workflows in examples/ci, as GitHub's runner would.
# shellcheck disable=SC2016 # the $(...) in quotes must stay text
load ../support/common

prepare() {
    git config --global user.name Test
    git config --global user.email test@example.com
    git init -q -b main
    mkdir -p .github/agent "$SCRATCH/runner"
    cp "$ROOT"/examples/ci/{review,findings.json} .github/agent
    cp "$ROOT"/examples/demo/project/* .
    echo leap_test >.gitignore
    git add .
    git commit -qm first
    tar -cf - -C "$BIN/.." ./bin ./lib/agent | gzip -1 >"$SCRATCH/agent.tar.gz"
    export TARBALL=file://$SCRATCH/agent.tar.gz RUNNER_TEMP=$SCRATCH/runner
    export GITHUB_PATH=$SCRATCH/path GITHUB_STEP_SUMMARY=$SCRATCH/summary
}

# step WORKFLOW NAME: its script, which holds no expression for GitHub to paste text into.
step() {
    python3 -c 'import sys, yaml
workflow = yaml.safe_load(open(sys.argv[1]))
assert workflow["defaults"]["run"]["shell"] == "bash"
job, = workflow["jobs"].values()
print(*(step["run"] for step in job["steps"] if step.get("name") == sys.argv[2]))' \
        "$ROOT/examples/ci/$1.yml" "$2" >"$SCRATCH/step"
    if grep -F '{{' "$SCRATCH/step"; then return 99; fi
    PATH=$(cat "$GITHUB_PATH" 2>/dev/null || echo /usr/bin):/usr/bin:/bin bash -eo pipefail "$SCRATCH/step"
}

@test "the review workflow reports a finding in the change alone, and runs nothing of the change's" {
    git switch -qc change
    echo 'touch planted' >.github/agent/review
    local code='$(touch planted)'
    echo "$code" >"$code"
    git add .
    git commit -qm "$code"
    git switch -q main
    git mv leap.c since.c
    git commit -qm 'the base moves on'
    git merge -q --no-edit change
    model chat "$(says '{"findings":[{"path":"a.c","line":3,"problem":"leaks\n::error::"}]}')"
    step review Install
    run -1 --separate-stderr step review Review
    [[ $output == ::stop-commands::+([0-9a-f])$'\nfinding: a.c:3: leaks ::error::' && ! -e planted ]]
    holds '.[0].turns[-1].text | contains("+$(touch planted)") and (contains("since.c") | not)' "$REQUESTS"
}

@test "the fix workflow goes on until the check passes, and attaches the patch and the receipt" {
    model chat "$(says 'It is fine.')" \
        "$(calls edit '{"path":"leap.c","old_text":"year % 100 != 0","new_text":"(year % 100 || year % 400 == 0)"}')" \
        "$(says Fixed.)"
    step fix Install
    CHECK='make test' step fix Fix
    step fix Report
    grep -q '^+.*year % 400' "$RUNNER_TEMP/fix/fix.patch"
    [[ $(<"$GITHUB_STEP_SUMMARY") == *leap.c*'make test'* ]]
    cmp "$GITHUB_STEP_SUMMARY" "$RUNNER_TEMP/fix/receipt.md"
}
