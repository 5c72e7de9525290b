#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
# Questions in mid-command.
load ../support/common
load common

@test "a command that reaches for a host waits for the answer, and once covers it alone" {
    outside_server; other=$PORT; outside_server; stage
    call "curl -s localhost:$PORT && curl -sp --noproxy '' localhost:$PORT/b; curl -s localhost:$other"
    hear question
    holds ".[0] | .kind == \"host\" and .call_id == \"c\" and (.detail | contains(\"--noproxy\"))
        and .title == \"Let this command reach localhost:$PORT?\" and .wider == null"
    answer allow; hear question
    [[ $output == *"reach localhost:$other?"* ]]
    answer deny; hear tool_result
    [[ $output == *"served GET / "*"served GET /b "*"refused a connection to localhost:$other"* ]]
    call "curl -s --noproxy '' localhost:$PORT"; hear question
    answer allow true; hear tool_result
    call "curl -s localhost:$PORT"; hear tool_result
    [[ $output == *served* ]]
    confined curl -sf "localhost:$PORT"
    run -7 confined curl -s "localhost:$other"
}

@test "hosts that are wanted together make one question, and never is kept" {
    stage
    call 'curl -sfZ --parallel-immediate http://a.invalid http://b.invalid https://c.invalid'; hear question
    holds '.[0].title | contains("a.invalid:80") and contains("b.invalid:80") and contains("c.invalid:443")'
    answer deny true; hear tool_result
    call 'curl -sf http://b.invalid'; hear tool_result
    [[ $output == *"refused a connection to b.invalid:80"* ]]
}

@test "a job asks while no call runs, and is refused once nobody can answer" {
    outside_server; mkfifo go page; stage
    call "(read -r <go; curl -s localhost:$PORT >page) &"; hear tool_result
    echo >go
    exec 5<page
    hear question
    holds '.[0] | .call_id == null and (.title | startswith("Let this job reach")) and (.detail | contains("curl"))'
    answer allow
    [[ $(cat <&5) == served* ]]
    call "curl -s localhost:$PORT"; hear question
    leave_stage; hear tool_result
    [[ $output == *"refused a connection"* ]]
}

@test "a terminal asks too" {
    outside_server; stage
    tell "{\"type\":\"tool_call\",\"id\":\"t\",\"name\":\"terminal\",\"input\":{\"command\":\"curl -s localhost:$PORT\",\"timeout\":20}}"
    hear question
    holds '.[0].detail | startswith("curl -s")'
    answer allow; hear tool_result
    [[ $output == *"served GET"* ]]
    leave_stage
    load ../agent-term/term
    stop_service
}

@test "a question about a registry offers them all, with the user's mirrors and nothing else" {
    outside_server; mirror=$PORT; outside_server; other=$PORT; outside_server
    printf 'registry=http://127.0.0.1:%s/\n@a:registry=http://localhost:%s/\n' "$PORT" "$mirror" >~/.npmrc
    stage
    call "curl -s localhost:$PORT; curl -s localhost:$mirror/m; curl -s localhost:$other"; hear question
    tell "$(jq -ec 'select(.wider) | {type: "answer", id, decision: "allow", always: true, wider: true}' <<<"$output")"
    hear question
    [[ $output == *"reach localhost:$other?"* && $output != *wider* ]]
    tell "$(jq -c '{type: "answer", id, decision: "allow", wider: true}' <<<"$output")"; hear tool_result
    [[ $output == *"served GET /m"* ]]
    confined curl -sf "localhost:$mirror"
    run -7 confined curl -s "localhost:$other"
}

@test "a git hook, or config that runs a command, is asked about as it is written" {
    repository .; stage
    call 'echo true >.git/hooks/pre-push && chmod +x .git/hooks/pre-push && git config alias.x "!true"'
    hear question
    holds '.[0] | .kind == "git_hooks" and (.reason | endswith("/.git/hooks/pre-push"))'
    [[ ! -e .git/hooks/pre-push ]]
    answer allow; hear tool_result
    [[ -x .git/hooks/pre-push && $(git config alias.x) == '!true' ]]
    call 'git config core.fsmonitor ./evil'; hear question
    holds '.[0].reason | contains("core.fsmonitor")'
    answer deny; hear tool_result
    holds '.[0].is_error'
    run -1 git config core.fsmonitor
}

@test "a command's timeout waits for the answer" {
    outside_server; stage
    call "curl -s localhost:$PORT" timeout:1; hear question
    if read -r -t 1.3 _ <&"$FROM"; then false; fi
    answer allow; hear tool_result
    holds '.[0].content | startswith("served")'
}

@test "a hook that a job writes waits, and always covers the project's later commands" {
    repository .; mkfifo go written; stage
    call '(read -r _ <go; echo true >.git/hooks/pre-commit; echo >written) &'; hear tool_result
    echo >go; hear question
    holds '.[0] | .kind == "git_hooks" and .call_id == null'
    [[ ! -e .git/hooks/pre-commit ]]
    answer allow true; read -r <written
    [[ $(<.git/hooks/pre-commit) == true ]]
    confined git config core.hooksPath .hooks
}
