#!/usr/bin/env bats
# Git's own tests, confined and bare.
# shellcheck disable=SC2016 # the commands are for later
load ../support/common
load ../agent-tool/checkpoints
load suites

@test "git's tests of its files, refs and stash" {
    [[ -x ${BUILT_GIT_SOURCE-}/git ]] || skip "needs BUILT_GIT_SOURCE, a tree in which git has been built"
    cp -a "$BUILT_GIT_SOURCE" git
    config 'allow_git_hooks: true'
    same_results 'cd git/t; for t in t0001-*.sh t1400-*.sh t3600-*.sh t3903-*.sh t7001-*.sh; do
        sh "$t" 2>&1 | sed -En "s/^(ok|not ok) ([0-9]+).*/$t:\2 \1/p"; done'
}
