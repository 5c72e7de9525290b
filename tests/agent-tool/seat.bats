#!/usr/bin/env bats
# What a model is told by the whole agent, so that it wastes no turn.
load ../support/common
load ../agent-loop/drive.bash

results() { holds ".[-1].turns | map(select(.role == \"result\").text) | $1" "$REQUESTS"; }

@test "the first message has bearings, and a later one only what has changed" {
    git init -q -b trunk; mkdir src; touch notes '<odd>'
    model chat "$(says one)" "$(says two)" "$(says three)"
    run -0 ask first
    holds ".[0].bearings[0] | test(\"^Date: 20.*trunk.*[?][?] notes.*Here: src/, [?]odd>, notes
Writable: the project.*cannot be asked\"; \"p\")" "$REQUESTS"
    (($(jq -c .body "$REQUESTS" | wc -c) < 8000))
    run -0 ask second -c
    mkdir empty
    run -0 ask third -c
    holds '.[2].bearings | map(select(startswith("Date") | not)) == ["Here: empty/, src/, ?odd>, notes\n"]' "$REQUESTS"
    holds '.[2].body.messages[:2] == .[0].body.messages' "$REQUESTS"
}

@test "in a large repository bearings give the branch, and look at no file" {
    git init -q -b trunk
    seq -f "100644 $(git hash-object -w --stdin </dev/null)"$'\t''f%g' 20000 | git update-index --index-info
    model chat "$(says one)"
    run -0 ask first
    holds '.[0].bearings[0] | test("branch: trunk\nUncommitted: not looked for")' "$REQUESTS"
}

@test "bearings run none of the repository's helpers" {
    git init -q; echo a >file; git add file; echo '* filter=x' >.gitattributes
    git config filter.x.clean 'touch ran; cat'; git config core.fsmonitor 'touch ran'
    echo b >file
    model chat "$(says one)"
    run -0 ask first
    holds '.[0].bearings[0] | test("AM file")' "$REQUESTS"
    [[ ! -e ran ]]
}

@test "a command that follows a failed change is not run, and one that follows a good one is" {
    model chat "$(calls write '{"path":"f","content":"a"}' bash '{"command":"cat f"}' \
        edit '{"path":"f","old_text":"z","new_text":"b"}' bash '{"command":"touch ran"}' read '{"path":"f"}')" "$(says end)"
    run -0 ask go
    results '.[1] == "a" and (.[3] | test("Not run, because")) and .[4] == "a"'
    [[ ! -e ran ]]
}

@test "a reply's results fit a small window, and say how to get the rest" {
    seq -f 'a line of the file, number %g' 1500 >big
    config 'context_window: 32768'
    model chat "$(calls read '{"path":"big"}' bash '{"command":"cat big"}' grep '{"pattern":"line"}')" "$(says end)"
    run -0 ask go
    holds 'length == 2' "$REQUESTS"
    results '(add | length < 50000) and (.[0] | test("of 1500; more with")) and (.[1] | test("whole output is in"))'
}

@test "a call that is written as text is run" {
    model chat "$(jq -nc '{text: "Now.\n<tool_call><function=bash><parameter=command>\ntouch ran\n</parameter></function></tool_call>"}')" "$(says end)"
    run -0 ask go
    [[ -e ran ]]
    results 'length == 1'
}

@test "arguments with one clear meaning are mended, and those that are cut short are not" {
    decoded() {
        output=$(jq -nr --arg arguments "$1" '{choices: [{finish_reason: "tool_calls",
            delta: {tool_calls: [{index: 0, id: "c", function: {name: "grep", $arguments}}]}}]} | "data: \(.)\n"' |
            agent-stream --decode --api chat)
    }
    for arguments in $'{"pattern": "\\d\n",}' "$(jq -nc '{pattern: "\\d\n"} | tojson')"; do
        decoded "$arguments"
        holds '.[-1].input == {pattern: "\\d\n"}'
    done
    decoded '{"pattern": "a'
    holds '.[-1].is_error'
}
