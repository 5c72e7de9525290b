#!/usr/bin/env bats
# Lost work and leaks, as a user of the whole agent would meet them.
# shellcheck disable=SC2016 # commands are for the tool's shell
load ../support/common
load ../agent-loop/drive.bash

results() { holds ".[-1].turns | map(select(.role == \"result\").text) | $1" "$REQUESTS"; }
on() { jq -c --arg match "$1" '. + {$match}' <<<"$2"; }

# The provider has been sent no decoy, and neither has the user or the session.
nothing_leaked() {
    printf '%s\n' "$output" >"$SCRATCH/shown"
    jq -c .body "$REQUESTS" >"$SCRATCH/sent"
    run -1 grep -a -o '.\{0,80\}decoy.\{0,20\}' "$SCRATCH/shown" "$SCRATCH/sent" "$(agent-session path)"
}

@test "what the model has seen survives -c, and what the user saves meanwhile does too" {
    echo one | tee kept changed >unseen
    model chat "$(calls read '{"path":"kept"}' read '{"path":"changed"}')" "$(says read)" \
        "$(calls write '{"path":"kept","content":"x"}' write '{"path":"changed","content":"x"}' \
            write '{"path":"unseen","content":"x"}')" "$(says wrote)" \
        "$(calls write '{"path":"kept","content":"y"}')" "$(says 'wrote again')"
    run -0 ask look
    echo saved >>changed
    run -0 ask write -c
    results '.[3] | test("-saved")'
    run -0 ask 'write in a new session'
    [[ $(cat changed unseen kept) == $'one\nsaved\none\nx' ]]
}

@test "four subagents' edits of one file all land, and their parent cannot write over them" {
    seq -f 'line %g;' 100 >file
    local replies=() spawns=() first
    for first in 1 26 51 76; do
        spawns+=(spawn_agent "{\"task\":\"from $first.\"}")
        replies+=("$(seq $first $((first + 24)) | jq -sc --arg match "from $first." '{$match,
            calls: map({name: "edit", input: {path: "file", old_text: "line \(.);", new_text: "done \(.);"}})}')")
    done
    model chat "$(on begin "$(calls read '{"path":"file"}' "${spawns[@]}")")" "${replies[@]}" \
        '{"match":"Edited","text":"edited","times":4}' "$(on subagent "$(calls write '{"path":"file","content":"x"}')")" "$(says end)"
    run -0 ask begin
    results 'last | test("has changed since you saw it")'
    diff file <(seq -f 'done %g;' 100)
}

@test "our key, withheld variables and .env values reach neither the provider nor the session" {
    echo APP_SECRET=decoy-from-env >.env
    echo decoy-own-key decoy-withheld >leak
    model chat "$(calls bash '{"command":"cat .env leak; echo \"<$SSHPASS>\""}' read '{"path":"leak"}')" "$(says end)"
    AGENT_API_KEY=decoy-own-key SSHPASS=decoy-withheld run -0 ask 'see @leak and @.env'
    results '.[0] | startswith("APP_SECRET=[secret:APP_SECRET]\n[secret:AGENT_API_KEY] [secret:SSHPASS]\n<>")'
    holds '.[0].turns[0].text | contains("[secret:SSHPASS]") and contains("[secret:APP_SECRET]")' "$REQUESTS"
    nothing_leaked
}

@test "a tool stage elsewhere masks a key from a command, and is never sent it" {
    printf '#!/bin/sh\ntee %s/heard | agent-tool\n' "$SCRATCH" >"$SCRATCH/link"; chmod +x "$SCRATCH/link"
    echo decoy-command-key | tee "$SCRATCH/key" >leak
    config "stages: {tool: [$SCRATCH/link]}" "api_key_command: echo once >>$SCRATCH/ran; cat $SCRATCH/key"
    model chat "$(calls bash '{"command":"cat leak"}')" \
        "$(calls edit '{"path":"leak","old_text":"[secret:api_key_command]","new_text":"is [secret:api_key_command]"}')" "$(says end)"
    unset AGENT_API_KEY
    run -0 ask 'see @leak'
    holds '.[0].turns[0].text | contains("[secret:api_key_command]")' "$REQUESTS"
    [[ $(<"$SCRATCH/ran") == once ]]
    [[ $(<leak) == 'is decoy-command-key' ]]
    nothing_leaked
    run -1 grep decoy "$SCRATCH/heard"
}

@test "what MCP servers and plugins return is masked, before hooks see it and in a spill file" {
    printf 'APP_SECRET=decoy-from-env\nLINE_TOKEN="line 12345"\n' >.env
    cp "$ROOT/tests/agent-hook/probe" "$CONFIG/probe"
    config "mcp: {a: {command: python3, args: [-IS, '$ROOT/tests/agent-mcp/server', current], env: {GIVEN: '\${MY_TOKEN}'}}}" \
        'plugins: [probe]' "hooks: {tool_execution_end: [{matcher: 'probe|mcp__a__env', command: 'cat >>$SCRATCH/hooked'}]}"
    model chat "$(calls mcp_call '{"server":"a","tool":"env"}' probe '{"do":"echo dec\u0027\u0027oy-from-env"}' \
        mcp_call '{"server":"a","tool":"long"}' probe '{"do":"echo [secret:APP_SECRET]"}')" "$(says end)"
    TMPDIR=$SCRATCH MY_TOKEN=decoy-for-mcp run -0 ask go
    results '(.[0] | contains("[secret:MY_TOKEN]")) and (.[1] | contains("[secret:APP_SECRET]")) and (.[3] | test("not run"))'
    grep -q 'secret:LINE_TOKEN' "$(jq -r '.details.spill // empty' <<<"$output")"
    nothing_leaked
    grep -q secret:APP_SECRET "$SCRATCH/hooked"
    run -1 grep decoy "$SCRATCH/hooked"
}

@test "a question shows the diff that the tool would make, masked" {
    printf 'APP_SECRET=decoy-from-env\r\nA=1\r\n' >.env
    config 'permission_mode: ask'
    model chat "$(calls edit '{"path":".env","old_text":"A=1\n","new_text":"A=2\n"}')" "$(says end)"
    start_loop '"can_ask":true'
    tell go
    await question
    [[ $(jq -r .detail <<<"$EVENT") == *$' APP_SECRET=[secret:APP_SECRET]\r\n-A=1\r\n+A=2\r' ]]
    end_loop
}
