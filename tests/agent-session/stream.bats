#!/usr/bin/env bats
load ../support/common
load records

@test "the manual's examples hold a conversation, and fork it" {
    model anthropic "$(says Hi.)"
    example man/agent-session.1.scd
    [[ $(gist context again) == "hello Hi." ]]
    grep -q '<p>Hi.</p>' again.html
}

@test "a model is sent the same from a session's file as from its context" {
    model anthropic '{"text":"ok","times":-1}'
    { turns 1 2 && compaction s1 2 && turns 3 4; } | session s
    for move in --undo=1 --undo=2 --redo=3; do
        agent-session rewind "$move"
        { cat "$(agent-session path)" && user next; } | agent-stream
        { agent-session context && user next; } | agent-stream
    done
    holds 'map(.body) | length == 6 and .[0] == .[1] and .[2] == .[3] and .[4] == .[5]' "$REQUESTS"
    holds 'map([.turns[].text | scan("\\bq[0-9]")] | add) | [.[0, 2, 4]] == ["q2q3", "q1", "q2q3q4"]' "$REQUESTS"
}

@test "a strict vendor accepts what is left of a damaged session, and one from Pi" {
    model anthropic '{"text":"ok","times":-1}'
    for lost in 3 5; do
        sed "${lost}s/.\{9\}\$//" "$BATS_TEST_DIRNAME/sample.jsonl" | grep -v '"compaction"' >damaged
        agent-session import damaged
        { agent-session context && user next; } | agent-stream
    done
    grep -v '"compaction"' "$BATS_TEST_DIRNAME/pi.jsonl" | agent-session import -
    agent-session context | agent-stream
    holds 'length == 3' "$REQUESTS"
}
