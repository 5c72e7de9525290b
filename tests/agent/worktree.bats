#!/usr/bin/env bats
load ../support/common
load many.bash

works() { model chat "$(runs "$1")" "$DONE" && agent -w "${2:-one}" -p -n go >/dev/null; }
state() { git status --porcelain --ignored && git rev-parse HEAD && find . -name .git -prune -o -type f -exec cksum {} + | sort; }

@test "a worktree starts from the present state, merges in three ways, and that can be undone" {
    repository
    echo staged >staged; git add staged; echo new >untracked; sed -i 10s/.*/ten/ list.txt
    status=$(git status --porcelain)
    model chat "$(runs 'git status --porcelain >seen; sed -i 1s/.*/one/ list.txt; rm untracked; printf "\0" >"a b"; ln -s staged link; chmod +x staged')" "$DONE"
    recipe 'agent -w'
    [[ $(sed -n '1p;10p' list.txt) == $'one\nten' && ! -e untracked && -L link && -x staged && -s 'a b' ]]
    grep -q '^ M list.txt' seen
    agent undo --yes
    [[ $(git status --porcelain) == "$status" && $(git worktree list | wc -l) == 1 ]]
    sed -i 20s/.*/twenty/ list.txt
    agent apply parser
    [[ $(sed -n '1p;20p' list.txt) == $'one\ntwenty' && $(git diff --cached --name-only) == staged ]]
    holds '.[0].files | any(.path == "list.txt" and .added == 1)' <(agent receipt --json parser)
}

@test "a conflict changes nothing unless markers are asked for, and work is not deleted unasked" {
    repository
    works 'sed -i 1s/.*/theirs/ list.txt; touch more'
    sed -i 1s/.*/ours/ list.txt
    before=$(state)
    run -1 agent apply one
    [[ $output == *conflicts*list.txt* && $(state) == "$before" ]]
    run -1 agent -w one -p -n again
    [[ $output == *"'one' is in use"* ]]
    agent -w one -c -p -n again
    holds '.[-1].turns | length == 5' "$REQUESTS"
    run -2 agent apply --discard one </dev/null
    [[ $(agent apply) == *"one   2 files +1 -1"* && $(agent apply --diff one) == *+theirs* && $(agent --complete apply '') == one ]]
    run -1 agent apply --markers one
    [[ $(<list.txt) == '<<<<<<< '*yours*ours*=======*theirs* && -e more ]]
    agent apply --discard --yes one
    [[ -z $(git for-each-ref refs/agent) && $(git worktree list | wc -l) == 1 ]]
}

@test "a worktree has the project's trust, grants and chosen ignored files, and cannot write the main tree" {
    repository
    mkdir -p .agent sub ../out deps build
    echo 'worktree_copy: [deps]' >.agent/config.yaml
    printf '%s\n' deps build .agent >.gitignore
    touch deps/lib build/old
    agent trust
    model chat "$(calls bash "{\"command\":\"true\",\"allow_write\":[\"$SCRATCH/out\"]}")" "$DONE"
    agent --detach -n --name asks go
    eventually in_state asks waiting
    agent answer --always asks allow
    agent wait asks
    model chat "$(runs "ls .. >seen; touch $SCRATCH/out/made $WORK/leak")" "$DONE"
    cd sub
    run -0 agent -w one -p -n --allow-write "$WORK" go
    [[ $output != *trust* && -e $SCRATCH/out/made && ! -e $WORK/leak ]]
    run -0 agent apply one
    [[ $(<seen) == $'deps\nlist.txt\nsub' && $output == *"is kept"* ]]
}

@test "a folder with no git, a bad name, a repository with no commit, and a filter that a tool changed" {
    model chat "$DONE"
    for command in '-w one -p -n go' 'apply one' 'try --no-stdin --check true go'; do
        read -ra words <<<"$command"
        run -2 agent "${words[@]}"
        [[ $output == *"not in a git repository"* ]]
    done
    git init -q
    run -2 agent -w ../up -p -n go
    works 'echo 1 >first'
    agent apply one
    [[ -s first ]]
    printf '#!/bin/sh\ncat\n' >clean; chmod +x clean; echo '*.c filter=x' >.gitattributes
    git config filter.x.clean ./clean
    works "echo touch $SCRATCH/escaped >>clean; echo x >a.c"
    run -3 agent apply one
    [[ $output == *filter.x.clean* && ! -e $SCRATCH/escaped ]]
}

@test "a failed write is taken back, and a worktree that cannot be made leaves nothing" {
    repository
    works 'echo changed >list.txt; seq 300000 >more'
    before=$(state)
    run -1 bash -c 'ulimit -f 1000; agent apply one'
    [[ $output == *"Your files are as they were"* && $(state) == "$before" ]]
    agent apply one
    run -1 bash -c 'ulimit -f 1000; agent -w two -p -n go'
    [[ $output == *"nothing was changed"* && $(git worktree list | wc -l) == 1 && -s more ]]
}

@test "an apply that is killed as it writes finishes or, if its writer is killed too, is taken back" {
    repository
    echo 'm filter=slow' >.gitattributes
    works 'echo 1 | tee a m z >list.txt'
    git config filter.slow.smudge 'until test -e go; do sleep 0.02; done; cat'
    before=$(state)
    background agent apply one
    eventually test -e a
    writer=$(pgrep -P "$PID")
    kill -KILL "$PID" "$writer" "$(pgrep -P "$writer")"
    run -0 agent apply
    [[ $output == *"took back"* && $(state) == "$before" ]]
    background agent apply one
    eventually test -e a
    kill -KILL "$PID"
    touch go
    [[ $(agent apply | wc -l) == 1 && $(cat a m z list.txt) == $'1\n1\n1\n1' ]]
}

@test "a subagent works in a worktree, and its parent can take the change" {
    repository
    model chat "$(calls spawn_agent '{"task":"Help","worktree":true}')" "$(runs 'echo sub >made')" "$(says Helped.)" "$DONE"
    agent -p -n go
    [[ ! -e made && $(agent apply) == *subagent-*"1 file +1"* && $(git worktree list | wc -l) == 1 ]]
    agent-tool run -- sh -c "$(jq -rs '.[-1].turns[-1].text' "$REQUESTS" | grep '^git ')"
    [[ $(<made) == sub ]]
}

@test "on a disk that fills, apply and try say so, and nothing is lost" {
    unshare -rm mount -t tmpfs x "$WORK" || skip "this system lets us mount nothing"
    model chat "$(runs 'echo changed >list.txt; yes | head -c 3000000 >more')" "$DONE"
    export -f repository
    # shellcheck disable=SC2016
    run -0 unshare -rm bash -ec 'mount -t tmpfs -o size=1m x "$PWD"; cd "$PWD"; repository
        agent -w one -p -n go
        agent apply one || echo "apply: $?"
        git status --porcelain | sed s/^/dirty/
        echo new >new; cat /dev/zero >filler || true
        agent try --no-stdin --check true go || echo "try: $?"
        mount -o remount,size=9m "$PWD"; rm filler
        agent apply one; wc -c <more'
    [[ $output == *"disk is too full"*"apply: 1"*"nothing was changed"*"No space left"*"try: 1"*3000000 && $output != *dirty* ]]
}

@test "a worktree's tools can commit and branch, but not harm the main tree's index, branch or objects" {
    repository
    git config user.name Test; git config user.email test@example.com
    echo staged >staged; git add staged; git branch gone; git pack-refs --all
    before=$(state && git symbolic-ref HEAD && git reflog)
    works "echo 1 >>list.txt; git stash -q && git stash pop -q && git commit -qam one && git switch -qc mine &&
        git rebase -qf main && git branch -D gone && git fetch -q . main:copy &&
        git worktree add -q --detach inner && git worktree remove inner && touch worked
        git update-ref refs/heads/main HEAD; git -C $WORK reset -q; git -C $WORK symbolic-ref HEAD refs/heads/mine
        git gc -q --prune=now; cd $WORK/.git; : >packed-refs.new; mv packed-refs.new packed-refs; : >index; truncate -s0 HEAD; mv refs/heads refs/x; rm -rf objects refs/agent refs/heads/main logs index config"
    [[ $(state && git symbolic-ref HEAD && git reflog) == "$before" && $(git log -1 --format=%s mine) == one ]]
    grep -q 'which the main tree relies on' "$REQUESTS"
    git fsck
    agent apply one
    [[ -e worked ]]
}

@test "ignored files are not copied through links that the work has" {
    repository
    mkdir ../out deps; echo mine >../out/file; echo key | tee .env >deps/lib
    printf '%s\n' .env deps/lib >.gitignore
    config 'worktree_copy: [.env, deps/lib]'
    model chat "$(runs "rm -r .env deps .gitignore; ln -s $SCRATCH/out/file .env; ln -s $SCRATCH/out deps")" "$DONE"
    name=$(agent try --no-stdin --json --no-apply -n 1 go | jq -r .name)
    agent -w "$name" -c -p -n again
    [[ $(ls ../out) == file && $(<../out/file) == mine ]]
}

@test "apply does not replace the user's ignored files" {
    repository
    printf '%s\n' .env build cache >.gitignore
    mkdir build; echo mine | tee .env cache >build/out
    works 'rm .gitignore; mkdir cache; echo theirs | tee .env build >cache/a'
    before=$(state)
    run -1 agent apply one
    [[ $output == *"move them first"*.env*build/out*cache && $(state) == "$before" ]]
}

@test "work in a submodule is not merged, and not deleted either" {
    repository
    mkdir sub; git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub"
    works 'echo work >sub/file'
    run -2 agent apply --discard one </dev/null
    run -0 agent apply one
    [[ $output == *"is kept"* && $(cat "$HOME"/.local/share/agent/worktrees/*/one/sub/file) == work ]]
    works 'touch other' two
    run -0 agent apply two
    [[ $output != *"is kept"* ]]
}

@test "commits that only a worktree's HEAD has outlive it on a branch, unless the user discards them" {
    repository
    git config user.name Test; git config user.email test@example.com
    kept() { git for-each-ref --format='%(subject)' 'refs/heads/agent-*' | sort | xargs; }
    works 'touch a; git add a; git commit -qm applied'
    run -0 agent apply one
    [[ $(kept) == applied && $output == *"commits are on the branch agent-one-"* ]]
    works 'git commit -q --allow-empty -m deleted'
    rm -rf "$HOME"/.local/share/agent/worktrees/*/one
    agent apply --discard one
    git worktree prune
    model chat "$(calls spawn_agent '{"task":"Help","worktree":true}')" "$(runs 'touch b; git add b; git commit -qm helped')" \
        "$(says Helped.)" "$(says Done.)" "$(runs 'git commit -q --allow-empty -m tried')" "$DONE"
    agent -p -n go
    run agent try --no-stdin --no-apply -n 1 go
    works 'git commit -q --allow-empty -m discarded'
    run -2 agent apply --discard one </dev/null
    agent apply --discard --yes one
    works 'git switch -qc mine; git commit -q --allow-empty -m own; git switch -q --detach'
    agent apply one
    works 'touch c'
    git commit -q --amend -m reworded; git branch -qD mine
    agent apply one
    [[ $(kept) == 'applied deleted helped tried' && $(git worktree list | wc -l) == 1 ]]
}

@test "git gc works in a worktree and loses nothing, and none starts by itself" {
    repository
    git config user.name Test; git config user.email test@example.com
    git repack -qd; git commit -q --allow-empty -m second; git repack -qd; git config gc.autoPackLimit 1; git config gc.autoDetach false
    stray=$(echo stray | git hash-object -w --stdin); touch -d 2001-01-01 .git/objects/??/*
    before=$(state && git reflog)
    GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=my.own GIT_CONFIG_VALUE_0=given works 'exec >said 2>&1; git config my.own
        git commit -q --allow-empty -m one && git fetch -q . main && git gc --auto && git gc -q && git gc -q --aggressive &&
        git maintenance run --quiet && echo worked'
    cat "$HOME"/.local/share/agent/worktrees/*/one/said
    [[ $(cat "$HOME"/.local/share/agent/worktrees/*/one/said) == $'given\nworked' && $(state && git reflog) == "$before" ]]
    [[ $(git count-objects -v) == *$'\npacks: '[12]$'\n'* && $(git cat-file -p "$stray") == stray ]]
    run -1 grep -F 'main tree relies' "$REQUESTS"
    git fsck
}
