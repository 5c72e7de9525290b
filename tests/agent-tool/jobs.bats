#!/usr/bin/env bats
# Commands as models give them, and those that outlast their call.
# shellcheck disable=SC2016 # commands are for the tool's shell
load ../support/common
load calls

job() { jq -r .details.job <<<"$output"; }
told() {
    ask ls '{}'
    [[ $CONTENT == *"$1"* ]]
}

@test "a command past its timeout goes on as a job, and a later result tells its end once" {
    mkfifo go
    stage
    ask bash '{command: "echo begun; read <go; echo late; exit 3", timeout: 1}'
    worked
    [[ $CONTENT == $'begun\n[still running, as job '* ]]
    ask bash '{command: "echo other"}'
    [[ $CONTENT == other ]]
    echo >go
    eventually told 'has ended: echo begun'
    [[ $CONTENT == *$'\nlate\n[exit code 3]' ]]
    ask ls '{}'
    [[ $CONTENT == go ]]
}

@test "a job can be waited for, outlives a cancel and new settings, and can be stopped" {
    mkfifo go on
    stage
    ask Bash '{command: "read <go; echo one; read <on; echo two", run_in_background: true}'
    local id
    id=$(job)
    call bash "{command: \"wait $id\"}" '{id: "waits"}' | tell
    await '.type == "tool_start" and .id == "waits"'
    echo >go
    await '.type == "tool_delta" and .id == "waits"'
    echo '{"type":"cancel"}' | tell
    await '.id == "waits" and .type == "tool_result" and (.content | startswith("one\n") and endswith("the job goes on"))'
    jq -nc --arg workspace "$WORK" '{type: "configure", version: 1, $workspace}' | tell
    call bash '{command: "wait"}' '{id: "again"}' | tell
    await '.type == "tool_start" and .id == "again"'
    echo >on
    await '.id == "again" and .content == "two\n[exit code 0]\n"'

    ask bash '{command: "sleep 300 & echo $! >pid; wait", is_background: true}'
    ask bash "{command: \"kill -9 $(job)\"}"
    worked
    eventually gone "$(<pid)"
}

@test "commands may follow a wait or a kill, and get the job's status" {
    mkfifo go
    stage
    ask bash '{command: "true"}' # makes ~/.cache, and a job's runner serves only an unchanged home folder
    ask bash '{command: "read <go; echo late; exit 3", background: true}'
    local id
    id=$(job)
    ask BashOutput "{bash_id: \"$id\", timeout: 1}"
    [[ $CONTENT == *"still running, as job $id"* ]]
    call bash "{command: \"wait $id && echo good || echo bad \$?\"}" '{id: "waits"}' | tell
    await '.type == "tool_start" and .id == "waits"'
    echo >go
    await '.id == "waits" and .content == "late\n[exit code 3]\nbad 3\n" and .details.exit_code == 0'
    ask bash "{command: \"wait $id && touch wrong\"}"
    [[ $CONTENT == *"were not run"* && ! -e wrong ]]
    ask bash "{command: \"wait $id; echo next\"}"
    [[ $CONTENT == *$'\nnext' ]]
    ask bash '{command: "wait %1; echo next"}'
    [[ $CONTENT == *'no such job'*next ]]
    ask bash '{command: "sleep 300 & echo $! >pid; wait", background: true}'
    eventually test -s pid
    ask bash "{command: \"kill $(job) 2>/dev/null; echo next\"}"
    [[ $CONTENT == *"stopped job"*$'\nnext' ]]
    eventually gone "$(<pid)"
}

@test "a timeout may have a fraction or a unit, and other agents' wishes for their sandboxes pass" {
    stage
    for more in 'timeout: 1.5' 'timeout: "2m"' 'timeout_seconds: 9' 'dangerouslyDisableSandbox: true' \
        'tty: false, shell: "bash", sandbox_permissions: "require_escalated"'; do
        ask run_terminal_cmd "{command: \"touch $HOME/out 2>/dev/null || echo confined\", $more}"
        [[ $CONTENT == confined* ]]
    done
}

@test "a job started with & and a terminal's command tell their ends too" {
    mkfifo go crash
    stage
    ask bash '{command: "cat go & echo $! >pid"}'
    echo >go
    ask bash "{command: \"wait $(<pid)\"}"
    [[ $CONTENT == *"no longer running"*"a job has ended: $(<pid) "* ]]
    ask terminal '{name: "server", command: "echo up$?; cat crash; (exit 9)", wait: "up0"}'
    [[ $CONTENT == *"still running"* ]]
    echo >crash
    eventually told 'terminal server has ended, with exit code 9'
}

@test "a call that an end hook must see is stopped, and leaves no job" {
    stage
    ask bash '{command: "sleep 300", timeout_ms: 200}' '{private: true}'
    [[ $CONTENT == *"stopped after 1 s"* ]]
}

@test "no editor or pager opens, and a result holds no escapes" {
    git init -q; git config user.name a; git config user.email a@example.com
    git config core.editor 'sleep 300'; git commit -q --allow-empty -m first
    EDITOR=vim VISUAL=vim PAGER=less use bash '{command: "git commit -q --amend --allow-empty && $EDITOR f && echo $PAGER"}'
    [[ $CONTENT == cat ]]
    git config sequence.editor 'sleep 300'
    use bash '{command: "git rebase -qi --root && git -c sequence.editor=\"head -1\" rebase -qi --root"}'
    [[ $CONTENT == 'pick '*first* ]]
    use bash '{command: "printf \"\\\\e[31mred\\\\e[0m\\\\e]0;title\\\\a\\\\n1%%\\\\r99%%\\\\rdone\\\\ncrlf\\\\r\\\\nend\""}'
    [[ $CONTENT == $'red\ndone\ncrlf\r\nend' ]]
}

@test "a command runs in the folder that it is given, or its error names the one it ran in" {
    mkdir 'my build'; echo here >'my build/file'
    for key in cwd workdir directory; do
        use bash "{command: \"cat file\", $key: \"my build\"}"
        [[ $CONTENT == here* ]]
    done
    use shell '{command: ["bash", "-lc", "true; touch made"], workdir: "missing"}'
    failed
    [[ ! -e made ]]
    use shell '{command: ["cat", "my build/file"]}'
    [[ $CONTENT == here ]]
    for command in "cd 'my build'" ./file; do
        use bash "{command: \"$command\"}"
        [[ $CONTENT == *"each command starts in $WORK;"* ]]
    done
}

@test "the first cd is told not to last, so is a command that relies on it, and what is printed there is seen" {
    mkdir sub; echo text >sub/f
    stage '{session_id: "s"}'
    ask bash "{command: \"cd $WORK && echo same\"}"
    [[ $CONTENT == same ]]
    ask bash '{command: "cd sub && cat f"}'
    [[ $CONTENT == $'text\n[each command starts in '* ]]
    ask write '{path: "sub/f", content: "new"}'
    [[ $(<sub/f) == new ]]
    ask bash '{command: "cd sub && echo again"}'
    [[ $CONTENT == again ]]
    ask bash '{command: "cat f | head"}'
    [[ $CONTENT == *'No such file'*'cd does not carry over'* ]]
}

@test "in a reply, a command that follows a failed change is not run" {
    output=$({ echo '{"type":"assistant"}'
        call edit '{path: "none", old_text: "a", new_text: "b"}' && call bash '{command: "touch ran"}' && call ls '{}'
        echo '{"type":"assistant"}'
        call bash '{command: "echo next"}'; } | agent-tool)
    holds '(.[2].content | test("Not run, because")) and (.[3].is_error | not) and .[5].content == "next\n"'
    [[ ! -e ran ]]
}
