#!/usr/bin/env bats
load ../support/common
load helpers

@test "@file attaches from the server's folder and from nowhere else" {
    model chat '{"text":"seen","times":-1}'
    echo INSIDE >in && echo OUTSIDE | tee ../out ../work-too ~/out >/dev/null
    ln -s ../out link && ln -s .. up && ln -s in near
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
