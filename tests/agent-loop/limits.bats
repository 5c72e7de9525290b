#!/usr/bin/env bats
# Limits that were set stay set, and a script can see a refusal.

load ../support/common
load drive

TOUCH='{"command":"touch made"}'

@test "a profile, a mode, a sandbox and a list of tools come back with the session, and with its fork" {
    model chat '{"match":"change","calls":[{"name":"bash","input":{"command":"touch made"}}],"times":-1}' \
        '{"text":"fine","times":-1}'
    local flags
    for flags in '--profile explore' '--permission-mode ask' '--sandbox read-only' '--tools read'; do
        # shellcheck disable=SC2086 # a flag and its value
        ask look $flags >/dev/null
        run ask change -c
        holds 'any(.type == "tool_result")'
        grep -q "this session keeps its .*; pass ${flags% *} " "$SCRATCH/stderr"
        run ask change --fork "$(jq -r 'select(.type == "result").session_id' <<<"$output")"
        holds 'any(.type == "tool_result")'
        [[ ! -e made ]]
    done
    AGENT_PROFILE=explore ask look >/dev/null
    run ask change -c
    [[ ! -e made ]]
    run -0 ask look -c --profile default
    run -0 ask change -c
    [[ -e made ]]
}

@test "a kept mode outranks Claude Code's default mode, but not the config's or a flag" {
    model chat '{"match":"change","calls":[{"name":"bash","input":{"command":"touch made"}}],"times":-1}' \
        '{"text":"fine","times":-1}'
    mkdir ~/.claude
    for mode in plan default; do
        echo "{\"permissions\": {\"defaultMode\": \"$mode\"}}" >~/.claude/settings.json
        ask look --permission-mode auto --session-id "$mode" >/dev/null
        run -0 ask change -c
        rm made
        run ask change
        [[ ! -e made ]]
    done
    run ask change --session plan --permission-mode ask
    run ask change --session plan
    config 'permission_mode: ask'
    run ask change --session default
    [[ ! -e made ]]
}

@test "the model stays with its session through a compaction and an undo, and with no other" {
    model chat '{"text":"fine","times":-1}'
    config 'context_window: 4000'
    ask "$(printf 'word %.0s' {1..900})" --session-id one -m other --profile explore >/dev/null
    ask b --session-id two >/dev/null
    start_loop '"open":{"mode":"resume","id":"one"}'
    tell c
    send '{"type":"compact"}'
    await compaction
    send '{"type":"open","mode":"resume","id":"two"}'
    tell d
    await result
    send '{"type":"set","settings":{"model":"third"}}' '{"type":"undo","action":"undo","yes":true}'
    end_loop
    ask e --session one >/dev/null
    ask f --session two >/dev/null
    holds 'map(select(.turns[-1].text | length == 1) | [.turns[-1].text, .body.model, any(.tools[]; . == "write")])
           == [["b", "scripted", true], ["c", "other", false], ["d", "scripted", true],
               ["e", "other", false], ["f", "third", true]]' "$REQUESTS"
}

@test "a session never brings back more access, and one whose profile has gone can only read" {
    model chat '{"text":"fine","times":-1}'
    config 'permission_mode: ask' 'profiles: {loose: {sandbox: "off"}, tight: {tools: [read]}}'
    ask a --profile loose --permission-mode auto --allow-write "$SCRATCH" >/dev/null
    run -0 ask b -c
    holds 'map(select(.type == "status").access) | unique == [{permission_mode: "ask"}]'
    ask a --profile tight >/dev/null
    rm "$CONFIG/config.yaml"
    run -0 ask b -c
    holds 'map(select(.type == "status").profile) | unique == ["explore"]'
    grep -q 'profile tight no longer fits' "$SCRATCH/stderr"
}

@test "a limit that is set during a run holds from the next request" {
    local change wait='{"command":"echo begun; until [ -e go ]; do sleep .02; done; rm go"}'
    for change in '"profile":"explore"' '"permission_mode":"ask"' '"sandbox":"read-only"'; do
        model chat "$(calls bash "$wait")" "$(calls bash "$TOUCH")" "$(calls ls '{}')" "$(says fine)"
        start_loop
        tell go
        await tool_delta
        send "{\"type\":\"set\",\"settings\":{$change}}" '{"type":"sync"}'
        await synced
        touch go
        end_loop
        [[ ! -e made ]]
    done
}

@test "result lists the refusals, and the status is 3 if nobody could be asked about the last call" {
    model chat "$(calls bash "$TOUCH")" "$(says 'I could not')" \
        "$(calls bash "$TOUCH")" "$(calls ls '{}')" "$(says fine)" \
        "$(calls spawn_agent '{"task":"x"}')" "$(calls bash "$TOUCH")" "$(says no)" "$(says 'it could not')" \
        "$(calls bash '{"command":"true","allow_host":["example.com"]}')" "$(says no)" \
        "$(calls bash "$TOUCH")" "$(says blocked)" "{\"calls\":[{\"name\":\"bash\",\"input\":$TOUCH}],\"times\":5}"
    run -3 --separate-stderr agent -n -p go --permission-mode ask
    [[ $output == 'I could not' ]]
    [[ ${stderr-} == *'pass --allow-tool bash' ]]
    run -0 ask go --permission-mode ask
    holds 'last.refusals | map([.name, .subject, .needs]) == [["bash", "touch made", "--allow-tool bash"]]'
    grep -q -e '--allow-tool bash' "$SCRATCH/stderr"
    run -3 ask go --permission-mode ask --allow-tool spawn_agent
    holds 'last | .subtype == "error_needs_approval" and .refusals[0].name == "bash"'
    run -3 ask go
    holds 'last.refusals[0].needs | startswith("--allow-host example.com")'
    config 'hooks: {tool_execution_start: [{when: ".arguments.command", command: "test -e asks || exit 2"}]}'
    run -0 ask go
    holds 'last | .subtype == "success" and (.refusals | length == 1 and all(has("needs") | not))'
    touch asks
    run -3 ask go --permission-mode ask
    [[ ! -e made ]]
}
