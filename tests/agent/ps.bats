#!/usr/bin/env bats
load ../support/common
load many.bash

asks() { calls bash "{\"command\":\"touch ../out/$1\",\"allow_write\":[\"../out\"]}"; }

@test "a detached session shows its question and its change, takes an answer, and can be awaited" {
    mkdir ../out
    config 'hooks:' '  notification:' "    - command: jq -c .arguments >>$SCRATCH/notices"
    model chat "$(when manual "$(calls write '{"path":"a","content":"1\n2\n"}')")" "$(when warnings '{"hang":1,"text":"x"}')" \
        "$(asks made)" "$DONE"
    id=$(agent --detach -n --name docs 'Update the manual.')
    eventually in_state docs waiting
    agent --detach -n --name lint 'Fix the warnings.'
    run -0 agent ps --json
    holds "map([.name, .state]) == [[\"docs\", \"waiting\"], [\"lint\", \"working\"]] and .[0].id == \"$id\" and
        .[0].cwd == \"$WORK\" and .[0].question.kind == \"write\" and .[0].change == {files: 1, added: 2, removed: 0}"
    run -0 agent ps
    [[ ${lines[1]} == docs*waiting*"1 file +2 -0"*"touch ../out/made" ]]
    [[ $(agent --complete stop '') == $'docs\nlint' ]]
    run -1 agent --detach -n --name docs again
    [[ $output == *"is in use"* ]]
    run -1 agent answer lint allow
    run -2 agent answer docs perhaps
    eventually grep -qs waiting "$SCRATCH/notices"
    recipe 'agent answer'
    agent wait docs lint
    [[ -e ../out/made && -z $(agent ps --json) ]]
    eventually holds 'map(select(.name == "docs").reason) == ["waiting", "done"]' "$SCRATCH/notices"
    run -1 agent wait nobody
}

@test "a rule's question is notified too, and a denial stops the call" {
    config 'hooks:' '  notification:' "    - {matcher: waiting, command: touch $SCRATCH/told}"
    model chat "$(runs 'touch made')" "$DONE"
    agent --detach -n --permission-mode ask --name one go
    eventually test -e "$SCRATCH/told"
    agent answer one deny
    agent wait one
    [[ ! -e made ]]
}

@test "a failure in the background is told by wait, and bad settings at once" {
    model chat '{"match":"fail","status":400,"body":"no such model"}' "$DONE"
    agent --detach -n --name bad fail
    run -1 agent wait bad
    run -1 agent wait bad
    [[ $output == *"no such model"* ]]
    run -2 agent --detach -n --profile missing go
    recipe 'agent wait'
    agent -p -n --session docs more
}

@test "the live view answers and attaches, and wait returns for an idle session" {
    mkdir ../out
    model chat "$(asks one)" "$(asks two)" "$DONE"
    agent --detach -n --name docs go
    screen() { tmux -S "$SCRATCH/tmux" capture-pane -p | grep -q "$1"; }
    skip_leak_check
    tmux -S "$SCRATCH/tmux" new -d -x 110 -y 24 agent ps --watch 3>&-
    eventually screen '^touch ../out/one'
    tmux -S "$SCRATCH/tmux" send a
    eventually screen '^touch ../out/two'
    tmux -S "$SCRATCH/tmux" send Enter
    eventually screen 'Allow once'
    agent answer docs deny
    agent wait docs
    in_state docs idle
    [[ -e ../out/one && ! -e ../out/two ]]
}
