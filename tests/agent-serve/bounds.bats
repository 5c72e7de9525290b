#!/usr/bin/env bats
load ../support/common
load helpers

@test "a session that another program runs is neither a way round the server's bounds nor widened" {
    model chat '{"text":"ok","times":-1}'
    config 'profiles: {wild: {sandbox: off}}'
    mkfifo commands; exec 5<>commands
    background agent-loop --allow-host example.invalid <commands >events
    echo '{"type":"configure","open":{"mode":"create","id":"mine"}}' >&5
    eventually grep -q '"status"' events
    join() { agent --server "$URL" --session-id mine -pn "$@" hi; }
    serve
    run -3 join
    [[ $output == *"its 'allow_host' allows more"* ]]
    serve --allow-host example.invalid --sandbox workspace
    for flags in '--profile wild' '--sandbox read-only' '--max-turns 9'; do
        # shellcheck disable=SC2086 # a flag and its value
        run -3 join $flags
        [[ $output == *"another program runs this session"* ]]
    done
    run agent-serve --connect "$URL" <<<'{"type":"configure","open":{"mode":"resume","id":"mine"}}
        {"type":"set","settings":{"profile":"wild"}}'
    holds 'map(select(.type == "error").kind) == ["policy"]'
    run -0 join -m other
    export ID=mine
    run -0 talk session_sync "!echo '{\"type\":\"set\",\"settings\":{\"sandbox\":\"off\"}}' >commands" closed
    holds 'any(.message? // "" | test("sandbox"))'
    holds 'map(.body.model) == ["other"]' "$REQUESTS"
}

@test "@file attaches from the server's folder and from nowhere else" {
    model chat '{"text":"seen","times":-1}'
    echo INSIDE >in; echo OUTSIDE | tee ../out ../work-too ~/out >/dev/null
    ln -s ../out link; ln -s .. up; ln -s in near
    serve
    run -0 agent --server "$URL" -pn "see @near and @$WORK/in"
    for path in ../out "$SCRATCH/out" \~/out link up/out ../work-too '"../out"'; do
        run -1 agent --server "$URL" -pn "see @$path"
        [[ $output == *"outside the server's folder"* ]]
    done
    run agent-serve --connect "$URL" <<<'{"type":"user","remote":false,"\u0072emote":false,"text":"@../out"}'
    holds 'last.error.message | test("outside")'
    session
    run -0 talk "$(message 'see @../out')" stream_end
    holds 'any(.type == "error" and (.message | test("outside")))'
    holds 'length == 1 and (.[0].turns[0].text | test("INSIDE"))' "$REQUESTS"
    agent -pn 'see @../out'
    holds 'last.turns[0].text | test("OUTSIDE")' "$REQUESTS"
}
