#!/usr/bin/env bats
load ../support/common
load common

@test "with nobody to ask, the call does not run and the message names the flag" {
    run -3 agent-tool bash command='touch ran' allow_write="$HOME/out"
    [[ $output == *"--allow-write $HOME/out would allow it"* ]]
    run -3 agent-tool bash command='touch ran' allow_host=Example.com:443
    [[ $output == *"--allow-host example.com:443 would allow it"* ]]
    run -3 agent-tool bash command='touch ran' allow_ssh=true
    [[ $output == *"--allow-ssh would allow it"* && ! -e ran && ! -e ~/out ]]
    agent-tool bash command='touch ran' allow_write=.
}

@test "a grant given once covers that call alone, and a refusal runs nothing" {
    outside_server; stage
    call "curl -s localhost:$PORT >~/out/page" "allow_write:[\"~/out\"],allow_host:\"localhost:$PORT\""
    hear question; holds '.[0] | .kind == "write" and .call_id == "c" and (.detail | startswith("curl"))'
    answer allow
    hear question; holds '.[0].kind == "host"'
    answer allow; hear tool_result
    [[ $(<~/out/page) == served* ]]
    call 'touch ~/out/again'; hear tool_result
    holds '.[0].is_error'
    call 'touch ran' 'allow_write:"~/out"'
    hear question; answer deny; hear tool_result
    holds '.[0].details.blocked'
    [[ ! -e ran && ! -e ~/out/again ]]
}

@test "always is kept for the project, outside it, and a link put in the folder's place voids it" {
    mkdir ~/out ~/other; stage
    tell '{"type":"tool_call","id":"w","name":"write","input":{"path":"~/out/a","content":"x"}}'
    hear question; answer allow true; hear tool_result
    call 'touch ~/out/b'; hear tool_result
    call true 'allow_host:"example.com"'; hear question; answer deny true; hear tool_result
    call true 'allow_host:"example.com"'; hear tool_result
    holds '.[0].content | contains("never")'
    confined touch ~/out/c
    [[ $(ls ~/out) == $'a\nb\nc' && -z $(ls -A) ]]
    (cd ~/other; ! confined touch ~/out/d)
    rm -r ~/out; ln -s other ~/out
    run -1 confined touch ~/out/e
}

@test "nobody is asked for our own folders, and a tool cannot answer for the user" {
    stage
    call true "allow_write:\"$STATE/grants\""; hear tool_result
    holds '.[0].content | contains("no grant allows it")'
    call 'touch ran' 'allow_write:"~/out"'; hear question
    run ! confined sh -c "echo >/proc/$STAGE/fd/0"
    tell '{"type":"answer","id":"guess","decision":"allow"}'
    tell '{"type":"cancel"}'; hear tool_result
    call 'touch ran' 'allow_write:"~/out"'; hear question
    leave_stage; hear tool_result
    [[ ! -e ran ]]
}
