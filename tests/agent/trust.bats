#!/usr/bin/env bats
load ../support/common

prepare() {
    config 'model: users'
    mkdir .agent && echo 'model: projects' >.agent/config.yaml
}

trusted() { [[ $(agent config get "$@" model 2>/dev/null) == projects ]]; }
untrusted() { [[ $(agent config get "$@" model 2>/dev/null) == users ]]; }

@test "a project is not read until it is trusted, and says so once" {
    echo ': [not yaml' >.agent/config.yaml
    run -0 --separate-stderr agent config get model
    # shellcheck disable=SC2154 # run sets stderr_lines
    [[ $output == users && ${#stderr_lines[@]} == 1 && ${stderr_lines[0]} == *"not trusted"*"'agent trust'"* ]]
    run -3 agent trust show

    echo 'model: projects' >.agent/config.yaml
    run -0 agent trust
    [[ $output == *"new      .agent/config.yaml"* ]]
    run -0 agent config get model
    [[ $output == projects ]]
    agent trust show
    [[ $(stat -c %a "$STATE"/trust/*/decision.json) == 600 ]]
}

@test "-N, then -a, then the saved decision, then trust.default decide" {
    trusted -a; untrusted
    run -2 agent config get -a -N model
    agent trust; untrusted -N
    agent config set trust.default distrusted; trusted
    agent trust forget; [[ $(agent config get model 2>&1) == users ]]
    agent config set trust.default trusted; trusted
    agent trust revoke; [[ $(agent config get model 2>&1) == users ]]
    trusted -a
}

@test "any change to a project's agent files voids trust, behind a link too, and no other does" {
    mkdir -p ../shared .claude/skills/s .agents/skills; echo one >../shared/linked
    ln -s ../../shared .agent/skills; ln -s . .agent/loop; mkfifo .agent/fifo
    for change in 'echo "# x" >>.agent/config.yaml' 'echo two >../shared/linked' 'touch .agent/new' \
        'chmod +x .agent/new' 'mv .agent/new .agent/renamed' 'rm .agent/renamed' 'echo {} >.mcp.json' \
        'touch .claude/skills/s/SKILL.md' 'touch .agents/skills/.hidden'; do
        agent trust; trusted
        eval "$change"
        run -0 agent config get model
        [[ $output == *"have changed since they were trusted"*users ]]
    done
    run -3 agent trust show
    [[ $output == *"new      .agents/skills/.hidden"* && $output == *"same     .mcp.json"* ]]
    agent trust
    touch .agent/config.yaml source.c .claude/settings.json
    trusted
}

@test "trust is for one canonical path" {
    mkdir -p a/b a_b; cp -r .agent a/b; cp -r .agent a_b; cp -r .agent a; ln -s a/b link
    (cd a/b; agent trust)
    (cd link; trusted)
    (cd a_b; untrusted)
    (cd a; untrusted)
    echo damaged | tee "$STATE"/trust/*/decision.json
    (cd a/b && untrusted)
}

@test "the user's own change keeps trust, and does not grant it" {
    agent config set --project context_window 5; untrusted
    agent trust && agent config set --project context_window 6 && trusted
}

@test "files past the limit are refused quickly, and skills in the home folder are no project's" {
    truncate -s 1T .agent/huge
    run -1 agent trust
    [[ $output == *"'$WORK/.agent/huge'"*"limit of 256 MiB"* ]]
    untrusted
    mkdir -p "$HOME/.claude/skills"; cd "$HOME"
    [[ $(agent config get model 2>&1) == users ]]
}
