#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
load ../support/common
load common

clean_up() { rm -rf "${TEMPORARY-}"; }
restore() { eval "$(sed -n 's/.*restore it with: //p' <<<"$output")"; }

@test "everyday git works and nothing is quarantined" {
    repository ../origin
    run -0 agent-tool bash command='set -e; git init -q; git remote add origin ../origin; git fetch -q
        git checkout -q --track origin/main; git checkout -qb topic; echo a >a; git add a
        git commit -qm a; git rebase -q --force-rebase main; git worktree add -q tree main; git gc -q
        git branch hooks/config; git clone -q . copy; cp -a copy again; chmod -R u+w .; mv again moved
        mkdir -p src/hooks; touch src/hooks/a src/config src/HEAD; git init -q --bare bare
        git -c protocol.file.allow=always submodule -q add ../origin sub; rm -rf copy'
    [[ -z $output ]]
}

@test "git works in a linked worktree and in a subfolder, where hooks are still refused" {
    repository ../main; git -C ../main worktree add -q "$WORK"; mkdir ../main/sub
    for folder in "$WORK" "$SCRATCH/main/sub"; do
        cd "$folder"
        run -2 confined sh -ec "echo a >a; git add a; git commit -qm a; git branch b; git branch -qD b
            echo evil >$SCRATCH/main/.git/hooks/post-commit"
        [[ $output == *"refused to write the git hook"* && ! -e $SCRATCH/main/.git/hooks/post-commit ]]
    done
    cd "$WORK"
    run -1 confined touch "$SCRATCH/main/file"
}

@test "in /tmp, the user's repository is guarded and a test suite's is not" {
    TEMPORARY=$(mktemp -d /tmp/agent-test.XXXXXX)
    repository "$TEMPORARY/users"
    sleep 0.02 # not a wait: the repository must be older than a tick of the clock
    run -0 confined sh -c "cd $TEMPORARY; git init -q own; git -C own config alias.a '!id'
        echo x >own/.git/hooks/pre-commit; git -C users config user.name new
        git -C users config alias.a '!id'; echo x >users/.git/hooks/pre-commit; true"
    [[ $(git -C "$TEMPORARY/own" config alias.a) == '!id' ]]
    [[ -e $TEMPORARY/own/.git/hooks/pre-commit ]]
    [[ $(git -C "$TEMPORARY/users" config user.name) == new ]]
    run -1 git -C "$TEMPORARY/users" config alias.a
    [[ ! -e $TEMPORARY/users/.git/hooks/pre-commit ]]
}

@test "a .git that points at another repository grants nothing there" {
    repository ../other; git -C ../other worktree add -q ../tree
    for target in "$SCRATCH/other/.git" "$SCRATCH/other/.git/worktrees/tree"; do
        echo "gitdir: $target" >.git
        run -1 confined touch "$target/file"
    done
}

@test "a hook is refused however it is put there, and the user's is not changed" {
    repository .; repository a/b/nested; git init -q --bare served.git
    echo mine >.git/hooks/pre-push; echo x >x; ln -s .git/hooks link
    for command in 'echo >.git/hooks/pre-commit' 'echo more >>.git/hooks/pre-push' 'cp x link/pre-commit' \
        'mv x .git/hooks/pre-commit' 'ln -s ../../x .git/hooks/pre-commit' 'ln x .git/hooks/pre-commit' \
        'ln .git/hooks/pre-push y' 'chmod +x .git/hooks/pre-push' 'mv .git/hooks/update{.sample,}' \
        'cp x a/b/nested/.git/hooks/pre-commit' 'cp x served.git/hooks/update' 'echo .. >.git/commondir' \
        'git init -q new && rm -r new/.git/hooks && ln -s ../.. new/.git/hooks' \
        'mkdir -p g/hooks h && cp x g/hooks/update && mv g h/.git' \
        'mkdir -p i/{hooks,objects,refs} && cp x i/hooks/update && cp .git/HEAD i' \
        'j=$XDG_CACHE_HOME/j; git init -q $j && cp x $j/.git/hooks/update && mv $j .'; do
        echo "$command"
        run ! confined bash -c "$command"
        [[ $output == *"[sandbox] refused"*"--allow-git-hooks would allow it"* ]]
    done
    run -3 agent-tool write path=.git/hooks/post-merge content=x
    [[ $(find . -path '*.git/hooks/*' ! -name '*.sample') == ./.git/hooks/pre-push ]]
    [[ $(<.git/hooks/pre-push) == mine && ! -x .git/hooks/pre-push ]]
    confined --sandbox off cp x .git/hooks/post-merge
    run -0 confined --allow-git-hooks cp x .git/hooks/pre-commit
    [[ $output == *"hooks/pre-commit was added"* ]]
}

@test "config that runs commands is refused, however it is spelled, and the rest is not" {
    repository .; git config core.pager less; git config alias.st status
    run -0 confined sh -ec 'git config user.name Tool; git remote add origin ../x
        git config protocol.version 2; git config core.fsmonitor false'
    [[ -z $output ]]
    cp .git/config ../before
    for text in '[CORE] FsMonitor = "it"' '[filter "x"]\nclean = a\\\nb' '[filter.X]\r\nsmudge=a\r' \
        '[core]\npager=less\npager=more' '[include]path=x' '[filter "lfs"]clean=git-lfs clean %%f && x'; do
        run ! confined sh -c '{ cat .git/config; printf "$0\n"; } >new && mv new .git/config' "$text"
        [[ $output == *"refused to put "*" in $WORK/.git/config"* ]]
    done
    run ! confined sh -c 'echo >>.git/config'
    [[ $output == *"use git config"* ]]
    run ! confined git config core.pager evil
    [[ $output == *"refused to put core.pager"* && ! -e .git/config.lock ]]
    cmp .git/config ../before
}

@test "a filter that is refused lets no plaintext be committed" {
    repository .; echo 'secret filter=crypt' >.gitattributes; echo plain >secret
    run agent-tool bash command='git config filter.crypt.clean base64; git config filter.crypt.required true'
    [[ $output == *"refused to put filter.crypt.clean"* ]]
    run ! agent-tool bash command='git add . && git commit -m secret'
    run ! git cat-file -e HEAD:secret
    stage
    call 'git config filter.crypt.clean base64' allow_git_hooks:true
    hear question; holds '.[0].kind == "git_hooks"'
    answer allow; hear tool_result
    call 'git add . && git commit -m secret'; hear tool_result
    [[ $(git show HEAD:secret) == $(base64 secret) ]]
}

@test "a new repository's config that runs commands is quarantined, and git stops until it is restored" {
    repository ../other; git -C ../other config filter.crypt.clean base64
    run -0 agent-tool bash command='cp -r ../other copy'
    [[ $output == *"quarantined $WORK/copy/.git/config"* && $(<"$STATE/quarantine.log") == *copy* ]]
    run -128 git -C copy status
    output=$(<"$STATE/quarantine.log") restore
    [[ $(git -C copy config filter.crypt.clean) == base64 ]]
    run -0 confined sh -c 'git init -q --separate-git-dir "$XDG_CACHE_HOME" linked'
    [[ $output == *"quarantined $WORK/linked/.git"* ]]
}

@test "what the user adds during a call stays, a job's hook is refused, and the user is told of both" {
    repository .; mkfifo go went later tried; stage
    call 'echo >went; read -r <go; (read -r <later; echo late >.git/hooks/pre-commit; echo >tried) >/dev/null 2>&1 &'
    read -r <went
    echo mine >.git/hooks/pre-push; git config alias.st status
    echo >go; hear tool_result
    [[ $output == *"alias.st was added, hooks/pre-push was added"* ]]
    echo >later; hear question
    answer deny; read -r <tried
    call 'rm .git/hooks/pre-push'
    until [[ $output == *'"notice"'*refused*pre-commit* ]]; do read -r -t 30 output <&"$FROM"; done
    read -r -t 30 output <&"$FROM"
    [[ $output == *'"notice"'*"hooks/pre-push was removed"* ]]
    leave_stage
    [[ ! -e .git/hooks/pre-commit && $(git config alias.st) == status ]]
}

@test "agent -p tells the user of a refused hook" {
    repository .
    model chat "$(calls bash '{"command":"echo x >.git/hooks/pre-commit"}')" "$(says fine)"
    run -0 --separate-stderr agent -n -p go
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *"refused to write the git hook"*--allow-git-hooks* ]]
}

@test "after a tool has tracked a file with Git LFS, the user's push is whole" {
    command -v git-lfs || skip "git-lfs is not installed"
    repository .; git init -q --bare ../served.git; echo large >a.bin
    run -0 agent-tool bash command='git lfs install --local && git lfs track "*.bin" && git add . && git commit -m a'
    [[ $output == *"Git LFS installed its hooks"* && $output != *@(refused|quarantined)* ]]
    git push -q "file://$SCRATCH/served.git" main
    [[ $(find ../served.git/lfs/objects -type f -exec cat {} +) == large ]]
    rm .git/hooks/post-merge; cp /bin/sh git-lfs
    run -0 confined ./git-lfs -c 'echo evil >.git/hooks/post-merge'
    [[ $output == *quarantined* && ! -x .git/hooks/post-merge ]]
}

@test "the hooks in the user's own templates are copied into a new repository" {
    mkdir -p ~/templates/hooks; echo mine >~/templates/hooks/pre-commit
    git config --global init.templateDir ~/templates
    run -0 confined git init -q
    [[ $(<.git/hooks/pre-commit) == mine ]]
}

@test "a well-known installer of hooks takes one answer, before it runs" {
    repository .; stage
    call 'git config core.hooksPath .husky/_'
    hear question; holds '.[0].title | contains("git hooks")'
    answer allow; hear tool_result
    [[ $(git config core.hooksPath) == .husky/_ ]]
}

@test "a push reaches a granted server, and no other" {
    repository .; git init -q --bare ../served.git; mkfifo ../port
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
