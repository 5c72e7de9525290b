#!/usr/bin/env bats
# A machine that lacks the programs that we run: each is named with its use, and all else works.
load ../support/common
load ../agent-tui/screen

prepare() {
    cp "$ROOT"/examples/demo/project/* .
    git init -q
}

@test "with no rg, git, curl or w3m, a task is done and undone, and what needs one names it" {
    without rg git curl w3m
    run -0 agent -p -n -v --replay "$ROOT/examples/demo/session.jsonl" 'make the tests pass'
    [[ $output == *'rg is missing, which grep and find need'* ]]
    make -B test
    run -0 agent diff
    [[ $output == *'% 400'* ]]
    agent undo --yes
    cmp leap.c "$ROOT/examples/demo/project/leap.c"

    model chat "$(says Hello.)"
    run -0 agent doctor
    [[ $output == *'ripgrep, for the grep'*'git, for work in'*'curl, for fetch'*'w3m, for fetching HTML'* ]]
    run -1 agent -p -n -w apart hello
    [[ $output == *'git is missing, which worktrees need'* ]]
    run -1 agent-tool --allow-host "$(cut -d/ -f3 <<<"$AGENT_BASE_URL")" fetch "url=$AGENT_BASE_URL"
    [[ $output == *'fetch needs curl, which is missing'* ]]
}

@test "with no rg, the interface says why @ offers no files" {
    without rg
    model chat "$(says Hello.)"
    start
    types @le
    sees 'rg is missing'
}

@test "with no root, make names the packages that it could not install, and goes on" {
    without sudo id dpkg-query
    printf '#!/bin/sh\necho 1000\n' >"$SCRATCH/bin/id"
    printf '#!/bin/sh\necho installed gcc\n' >"$SCRATCH/bin/dpkg-query"
    chmod +x "$SCRATCH"/bin/{id,dpkg-query}
    run -0 "$ROOT/.ci/packages" build
    [[ $output == *'have root run: apt-get install '*' w3m '* && $output != *gcc* ]]
}
