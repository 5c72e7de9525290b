#!/usr/bin/env bats
# The way into the terminal interface. A script in its place prints what it was given.
load ../support/common

prepare() {
    copy_programs .. agent
    cat >../bin/agent-tui <<EOF
#!/bin/sh
jq -nc '\$ARGS.positional | map(fromjson? // .)' --args -- "\$@" >$SCRATCH/given
EOF
    chmod +x ../bin/agent-tui
    PATH=$SCRATCH/bin:$PATH
}

converse() { "$ROOT/tests/support/converse" "$@"; }
given() { holds ".[0] | $1" "$SCRATCH/given"; }

@test "on a terminal, the flags, the session and the prompt go to agent-tui" {
    config 'model: m'
    converse -- agent --max-turns 2 --name job -- -fix it
    given '.[0] == "--configure" and .[2:] == ["--", "-fix", "it"] and (.[1] | .type == "configure"
        and .can_ask and .flags == {max_turns: 2} and .open == {mode: "new", name: "job"})'
    config 'resume: last'
    converse -- agent; given 'length == 2 and .[1].open.mode == "continue"'
    converse -- agent --new-session; given '.[1].open.mode == "new"'
    converse -- agent --resume abc; given '.[1].open == {mode: "resume", id: "abc"}'
    run -2 converse -- agent --new-session --resume abc
}

@test "the first visit asks about trust, and so does a change" {
    config 'model: m'
    mkdir .agent; echo 'model: p' >.agent/config.yaml; touch .agent/$'odd\e[2Jname'
    run -0 converse 'Trust this' $'\n' -- agent
    [[ $output == *'new      .agent/config.yaml'* && $output != *$'\e'* ]]
    given '.[1].flags == {}'; run -3 agent trust show

    converse 'Trust this' $'once\n' -- agent
    given '.[1].flags.approve'; run -3 agent trust show
    converse 'Trust this' $'maybe\n' 'Trust this' $'Y\n' -- agent
    agent trust show; [[ $(converse -- agent) == '' ]]

    echo '# more' >>.agent/config.yaml
    run -0 converse 'Trust this' $'never\n' -- agent
    [[ $output == *'changed  .agent/config.yaml'* && $output != *oddname* ]]
    [[ $(converse -- agent) == '' && $(agent config get model) == m ]]
}

@test "attach finds a running session by the start of its id, or by this folder" {
    run -1 agent attach
    model chat '{"hang":1,"times":-1}'
    background agent -p --session-id job-here hi </dev/null
    eventually test -S "$STATE/job-here.sock"
    agent attach; given ". == [\"--attach\", \"$STATE/job-here.sock\"]"

    mkdir other; cd other
    background agent -p --session-id job-there hi </dev/null
    eventually test -S "$STATE/job-there.sock"
    agent attach; given '.[1] | endswith("/job-there.sock")'
    agent attach job-h; given '.[1] | endswith("/job-here.sock")'
    run -2 agent attach job
    [[ $output == *"job-here  $WORK"$'\n'* ]]
}
