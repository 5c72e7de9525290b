#!/usr/bin/env bats
load ../support/common
load records

@test "the manual's examples hold a conversation, and fork it" {
    model anthropic "$(says Hi.)"
    sed -n '/^# EXAMPLES/,/^# SEE/p' "$ROOT/man/agent-session.1.scd" | awk '/^```/ { on = !on; next } on' >examples
    bash -euo pipefail examples
    [[ $(gist context again) == "hello Hi." ]]
    grep -q '<p>Hi.</p>' again.html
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
