#!/usr/bin/env bats
# Runs the steps of the workflows in examples/ci, as GitHub's runner would.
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
job, = yaml.safe_load(open(sys.argv[1]))["jobs"].values()
print(*(step["run"] for step in job["steps"] if step.get("name") == sys.argv[2]))' \
        "$ROOT/examples/ci/$1.yml" "$2" >"$SCRATCH/step"
    if grep -F '{{' "$SCRATCH/step"; then return 99; fi
    PATH=$(cat "$GITHUB_PATH" 2>/dev/null || echo /usr/bin):/usr/bin:/bin bash -eo pipefail "$SCRATCH/step"
}

@test "the review workflow reports a finding, and runs the base's script and not the change's" {
    BASE=$(git rev-parse HEAD)
    export BASE
    echo 'touch planted' >.github/agent/review
    git commit -qam change
    model chat "$(says '{"findings":[{"path":"a.c","line":3,"problem":"leaks"}]}')"
    step review Install
    run -1 --separate-stderr step review Review
    [[ $output == "finding: a.c:3: leaks" && ! -e planted ]]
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
