#!/usr/bin/env bats
load ../support/common
load records

@test "a new session has no file until it has a record, and can be opened again meanwhile" {
    run -0 stage '{"type":"open","mode":"create","id":"s"}' '{"type":"open","mode":"resume","id":"s"}' \
        '{"type":"history"}' '{"type":"cancel"}'
    holds 'map(.type) == ["ready", "session", "opened", "session", "opened", "history_end"]'
    holds '.[1].created and (.[3].created | not)'
    [[ ! -e $STATE ]]
}

@test "records are stored, and come back on a second open with the current name" {
    run -0 stage '{"type":"open","mode":"continue"}' "$(turns 1)" '{"type":"name","name":"first"}' \
        '{"type":"text_delta","text":"x"}' '{"type":"open","mode":"continue"}' '{"type":"history"}' \
        '{"type":"list_sessions"}'
    holds '.[2].message | test("a new one begins")'
    holds 'map(.type)[4:] == ["stored", "stored", "stored", "session", "user", "assistant", "name",
        "opened", "past", "past", "past", "history_end", "sessions"]'
    holds '.[1].id == .[7].id and .[7].name == "first" and (.[8].time | test("^2.*Z$"))'
    holds 'last.sessions | map([.id, .title, .name]) == [["'"$(basename "$(agent-session path)" .jsonl)"'", "q1", "first"]]'
}

@test "a failed open or a bad record is answered with an error, and the open session stays so" {
    run -0 stage '{"type":"open","mode":"create","id":"s"}' '{"type":"open","mode":"resume","id":"nope"}' \
        '{"type":"open","mode":"create","id":"../x"}' '{"type":"user"}' 'junk' '{"type":"history","id":"nope"}' "$(user q)"
    holds '.[3:] | map(.kind // .failed // .type) ==
        ["not_found", true, "usage", true, "input", "input", "not_found", "history_end", "stored"]'
    [[ $(gist show s) == q ]]
}

@test "an id of another folder can be resumed, and becomes the last one here, but cannot be created" {
    turns 1 | session s
    mkdir other; cd other
    run -0 stage '{"type":"open","mode":"create","id":"s"}' '{"type":"open","mode":"resume","id":"s"}' "$(user q2)"
    holds '.[1].message | test("belongs to another folder")'
    [[ $(gist context) == "q1 a1 q2" ]]
}

@test "with save off everything works and nothing is written, not even to a resumed session" {
    SAVE=false run -0 stage '{"type":"open","mode":"create","id":"s"}' "$(turns 1 2)" \
        '{"type":"open","mode":"rewind","back":1}' '{"type":"open","mode":"fork"}' '{"type":"history"}'
    holds 'map(.record.text // empty) == ["q1"] and all(has("path") | not)'
    [[ ! -e $STATE ]]

    turns 1 | session s
    cp -a "$STATE" before
    SAVE=false run -0 stage '{"type":"open","mode":"continue"}' "$(user q2)" '{"type":"open","mode":"resume","id":"s"}'
    holds 'map(.text // empty) == ["q1", "q1", "q2"]'
    diff -r before "$STATE"
}

@test "a second writer is told to attach or fork, readers go on, and a killed writer lets go" {
    hold s
    user q1 >&8
    await stored
    run -0 stage '{"type":"open","mode":"continue"}'
    holds '.[1].kind == "busy" and (.[1].message | test("attach s.*--fork s")) and .[2].failed'
    [[ $(gist context) == q1 && $(agent-session fork s --id copy) == copy ]]
    kill -KILL "$PID"
    eventually gone "$PID"
    reply a1 | agent-session append s
    [[ $(gist show s) == "q1 a1" ]]
}

@test "of two that create the same id, the later does not write over the earlier" {
    hold s
    user first | session s
    user second >&8
    await error
    [[ $(gist show s) == first ]]
}

@test "the latest settings outlive a compaction, an undo and a fork, but not an import" {
    settings() { printf '{"type":"settings","settings":{"model":"%s"}}\n' "$1"; }
    models() { agent-session context "$1" | jq -sc 'map(.settings.model // empty)'; }
    { settings a && turns 1 && compaction sum 0 && turns 2; } | session s
    [[ $(models s) == '["a"]' ]]
    settings b | agent-session append s >/dev/null
    agent-session rewind s
    [[ $(models s) == '["b"]' ]]
    [[ $(models "$(agent-session fork s)") == '["b"]' ]]
    agent-session show s >copy.jsonl
    run -0 agent-session show "$(agent-session import copy.jsonl)"
    [[ $output == *q1* && $output != *settings* ]]
}
