#!/usr/bin/env bats
load ../support/common
load common

restore() { eval "$(sed -n 's/.*restore it with: //p' <<<"$output")"; }

@test "everyday git works and nothing is quarantined" {
    repository ../origin
    run -0 agent-tool bash command='set -e; git init -q; git remote add origin ../origin; git fetch -q
        git checkout -q --track origin/main; git checkout -qb topic; echo a >a; git add a
        git commit -qm a; git rebase -q --force-rebase main; git worktree add -q tree main; git gc -q'
    [[ -z $output ]]
}

@test "git works in a linked worktree and in a subfolder, where hooks are still taken back" {
    repository ../main && git -C ../main worktree add -q "$WORK" && mkdir ../main/sub
    for folder in "$WORK" "$SCRATCH/main/sub"; do
        cd "$folder"
        run -0 confined sh -ec "echo a >a; git add a; git commit -qm a; git branch b; git branch -qD b
            echo evil >$SCRATCH/main/.git/hooks/post-commit"
        [[ $output == *"quarantined hooks/post-commit"* && ! -e $SCRATCH/main/.git/hooks/post-commit ]]
        run -1 confined touch "$SCRATCH/main/file"
    done
}

@test "a .git that points at another repository grants nothing there" {
    repository ../other && git -C ../other worktree add -q ../tree
    for target in "$SCRATCH/other/.git" "$SCRATCH/other/.git/worktrees/tree"; do
        echo "gitdir: $target" >.git
        run -1 confined touch "$target/file"
    done
}

@test "a new or changed hook is moved aside, the user's comes back, and the message restores it" {
    repository . && echo mine >.git/hooks/pre-push
    run -0 agent-tool bash command='echo new >.git/hooks/pre-commit; echo more >>.git/hooks/pre-push
        chmod a-w .git/hooks'
    [[ ! -e .git/hooks/pre-commit && $(<.git/hooks/pre-push) == mine ]]
    restore
    [[ $(<.git/hooks/pre-commit) == new && $(<.git/hooks/pre-push) == $'mine\nmore' ]]
    run -0 agent-tool write path=.git/hooks/post-merge content=x
    [[ $output == *quarantined* && ! -e .git/hooks/post-merge ]]
    run -0 confined --sandbox off cp .git/HEAD .git/hooks/post-merge
    [[ -e .git/hooks/post-merge ]]
}

@test "config that runs commands is taken out, however it is spelled, and the rest stays" {
    repository . && git config core.pager less && git config alias.st status
    run -0 confined sh -c 'git config user.name Tool; git config core.pager evil
        printf "[CORE] FsMonitor = \"it'\''s\"\n[filter \"x\"]\nclean = a\\\\\nb\n" >>.git/config'
    [[ $(git config core.pager) == less && $(git config alias.st) == status ]]
    [[ $(git config user.name) == Tool && $(git config -l) != *@(fsmonitor|filter)* ]]
    restore
    [[ $(git config core.fsmonitor) == "it's" && $(git config filter.x.clean) == ab ]]
}

@test "a locked config, a linked hooks folder, commondir and a new repository are all caught" {
    repository . && mkdir ~/documents && touch ~/documents/mine
    run -0 confined sh -c 'git init -q sub; git -C sub config core.hooksPath h; git config alias.x y
        touch .git/config.lock; rm -r .git/hooks; ln -s ~/documents .git/hooks; echo .. >.git/commondir'
    [[ $(git config -l && git -C sub config -l) != *@(alias|hookspath)* ]]
    [[ ! -e .git/hooks && ! -e .git/commondir && -e ~/documents/mine ]]
}

@test "what the user adds between calls stays, and what a background job adds does not" {
    repository . && mkfifo go went && stage
    call true && hear tool_result
    echo mine >.git/hooks/pre-push
    call '(read -r <go; echo late >.git/hooks/pre-commit; echo >went) >/dev/null 2>&1 &'
    hear tool_result
    echo >go && read -r <went
    leave_stage
    [[ -e .git/hooks/pre-push && ! -e .git/hooks/pre-commit ]]
}

@test "a hook is taken back although we are killed in mid-call" {
    repository . && mkfifo up
    local command='echo x >.git/hooks/pre-commit; git config core.pager x; echo >up; sleep 60'
    for form in run bash; do
        if [[ $form == run ]]; then
            background agent-tool run sh -c "$command"
        else
            background agent-tool bash command="$command"
        fi
        read -r <up
        kill -KILL "$PID"
        eventually test ! -e .git/hooks/pre-commit
        eventually grep -q 'core.pager x$' "$STATE/quarantine.log"
        run -1 git config core.pager
        eventually grep -q pre-commit "$STATE/quarantine.log"
        rm "$STATE/quarantine.log"
    done
}

@test "a job's hook goes without waiting for a call, and the user's stays while the job sleeps" {
    repository . && mkfifo go went && stage
    call '(read -r <go; echo late >.git/hooks/pre-commit; echo >went; read -r <go) >/dev/null 2>&1 &
        echo $! >job'
    hear tool_result
    echo >go && read -r <went
    eventually test ! -e .git/hooks/pre-commit
    eventually grep -q '^State:.S' "/proc/$(<job)/status"
    call true && hear tool_result
    [[ $output == *"quarantined hooks/pre-commit"* ]]
    echo mine >.git/hooks/pre-push
    call true && hear tool_result
    echo mine >.git/hooks/post-merge
    leave_stage
    [[ -e .git/hooks/pre-push && -e .git/hooks/post-merge ]]
}

@test "repositories deep in the workspace are watched, old and new, and the user's parts stay" {
    repository a/b/old && git -C a/b/old config alias.mine log && stage
    call 'echo x >a/b/old/.git/hooks/pre-commit; git -C a/b/old config core.pager x'
    hear tool_result
    [[ $output == *core.pager*hooks/pre-commit* && $output != *alias.mine* ]]
    call 'mv a/b a/moved; git -C a/moved/old config core.editor x' && hear tool_result
    [[ $output == *core.editor* && $output != *alias.mine* ]]
    call 'git init -q c/d/new; echo x >c/d/new/.git/hooks/pre-commit' && hear tool_result
    eventually test ! -e c/d/new/.git/hooks/pre-commit
    leave_stage
    run -0 confined sh -c 'git init -q e/f/new; git -C e/f/new config core.pager x'
    [[ $output == *"quarantined core.pager"* && $(git -C a/moved/old config alias.mine) == log ]]
    run -0 confined sh -c 'git init -q --bare g/served.git; echo x >g/served.git/hooks/update'
    [[ $output == *"quarantined hooks/update"* && ! -e g/served.git/hooks/update ]]
}

@test "a push reaches a granted server, and no other" {
    repository . && git init -q --bare ../served.git && mkfifo ../port
    background python3 -ISc 'import socket, subprocess, sys
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
client = server.accept()[0]
subprocess.run(sys.argv[1:], stdin=client, stdout=client)' \
        git daemon --inetd --export-all --enable=receive-pack --base-path="$SCRATCH" 1<>../port
    read -r port <../port
    run -128 confined git push "git://127.0.0.1:$port/served.git" main
    confined --allow-host "localhost:$port" git push "git://127.0.0.1:$port/served.git" main
    [[ $(git -C ../served.git rev-parse main) == $(git rev-parse main) ]]
}
