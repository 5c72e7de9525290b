#!/usr/bin/env bats
load ../support/common
load records

@test "append stores what sessions hold, passes everything on, and keeps it private" {
    umask 000
    { turns 1; echo '{"type":"novel", "n":12345678901234567890}'; } >in
    agent-session append <in >out
    cmp in out
    agent-session name greetings
    holds 'map(.type) == ["session", "user", "assistant", "name"] and first.version == 1' "$(agent-session path)"
    [[ $(find "$STATE" ! -type l -printf '%y%m\n' | sort -u | xargs) == "d700 f600" ]]

    run -1 agent-session append < <(user q2 && echo '{"type":"user","text":5}' && user q3)
    [[ $output == *'line 2: a user record needs "text"'* && $(gist show) == "q1 a1 greetings q2" ]]
}

@test "an id defaults to the last one used here, and a unique prefix will do" {
    run -1 agent-session show
    [[ $output == *"has no session yet"* ]]
    user one | session task-1
    user two | session task-2x
    (mkdir other; cd other; user three | session elsewhere)
    [[ $(gist show) == two && $(gist show task-2) == two && $(gist show else) == three ]]
    user more | agent-session append task-1
    [[ $(gist show) == "one more" ]]
    rm "$(agent-session path)"
    user again | session task-3
    rm "$(agent-session path)"
    [[ $(gist show) == two ]]

    agent-session new task-4
    run -2 agent-session show task-
    [[ $output == *"2 sessions start with 'task-'"* ]]
    run -2 agent-session show ../task-4
    run -2 agent-session new elsewhere
}

@test "the context is the last summary, what it kept and what followed, with the state however old" {
    { todos old && todos plan && echo '{"type":"name","name":"work"}' && turns 1 2 && compaction s1 2 &&
        turns 3 && compaction s2 3 && turns 4; } | session s
    [[ $(gist context) == "a2 q3 a3 s2 q4 a4 work plan" ]]
    [[ $(gist show) == "old plan work q1 a1 q2 a2 s1 q3 a3 s2 q4 a4" ]]

    # Damage in what was compacted goes unseen: it is not read.
    sed -i '2,7s/^/junk/' "$(agent-session path)"
    run -0 gist context
    [[ $output == "a2 q3 a3 s2 q4 a4 work plan" ]]
}

@test "a damaged file loads what is valid, repairs bad text, and says where" {
    turns 1 2 | session s
    file=$(agent-session path)
    sed -i '3s/.\{9\}$//' "$file"
    printf '{"type":"user","text":"cut \xf0\x9f\x98 \\ud83d"}\n' >>"$file"
    for command in show context; do
        run -0 --separate-stderr gist "$command"
        [[ $output == "q1 q2 a2 cut "$'\ufffd'*$' \ufffd' ]]
        [[ ${stderr-} == *"line 3: damaged"*"line 6: bytes that are not UTF-8"* ]]
    done
    run -0 stage '{"type":"open","mode":"continue"}'
    holds 'map(.type)[-3:] == ["notice", "notice", "opened"]'
}

@test "a torn last line is set aside, and one that lacks only its newline is kept" {
    turns 1 | session s
    file=$(agent-session path)
    printf '{"type":"user","te' >>"$file"
    run -0 agent-session append < <(user q2)
    [[ $output == *"last line was torn"*"$file.torn"* && $(<"$file.torn") == '{"type":"user","te' ]]
    truncate -s -1 "$file"
    reply a2 | agent-session append
    holds 'length == 5' "$file"
}

@test "an empty file or a lost first line is reported and can go on; a newer version is left alone" {
    file=$(agent-session path "$(agent-session new s)")
    : >"$file"
    run -0 agent-session append < <(user q1)
    [[ $output == *"is empty"* ]]
    holds 'map(.type) == ["session", "user"] and first.id == "s"' "$file"
    sed -i 1d "$file"
    run -0 gist context
    [[ $output == *"lost its first line"*q1 ]]

    printf '{"type":"session","version":2}\n{"torn' | tee before >"$file"
    for command in append context show fork export; do
        run -1 agent-session "$command" </dev/null
        [[ $output == *"version 2"*"upgrade"* ]]
    done
    cmp before "$file"
}

@test "a write that does not fit fails clearly, and leaves a valid file or none" {
    turns 1 | session s
    cp "$(agent-session path)" before
    user "$(printf '%09000d' 0)" >big
    run -1 prlimit --fsize=4096 agent-session append <big
    [[ $output == *"cannot save to"*"s.jsonl"*"make room"* ]]
    cmp before "$(agent-session path)"
    run -1 prlimit --fsize=4096 agent-session import big
    [[ $(agent-session list | wc -l) == 1 ]]
}

@test "list gives the newest first, with names and safe titles, by folder or for all" {
    user 'one\n  \u001b[31mred' | session old
    user "$(printf '\\\\é%.0s' {1..3000})" | session long
    agent-session name old 'my work'
    touch -d '2020-01-02 03:04' "$(agent-session path old)"
    (mkdir other; cd other; agent-session new elsewhere)
    run -0 agent-session list
    [[ ${#lines[@]} == 2 && ${lines[0]} == 'long  '*'\é\é'*… ]]
    [[ ${lines[1]} == "old   2020-01-02 03:04  [my work] one red" ]]
    run -0 agent-session list --all --output ndjson
    holds '(map(.id) | sort) == ["elsewhere", "long", "old"] and (last | .name == "my work" and .cwd == env.PWD)'
}

@test "search finds words in any case and across escapes, but not in the format itself" {
    agent-session import "$BATS_TEST_DIRNAME/sample.jsonl" --id sample
    { turns 1 && user 'Die \u00c4nderung \"hier\"'; } | session s
    (mkdir other; cd other; user 'make TEST' | session elsewhere)
    run -0 agent-session search 'änderung "HIER'
    [[ $output == 's  2  user: Die Änderung "hier"' ]]
    run -0 agent-session search --all --output ndjson 'make test'
    holds '(map([.id, .in]) | sort) == [["elsewhere", "user"], ["sample", "assistant"], ["sample", "assistant"]]'
    user '@AZ[az{ @AZ[az{ and more' | session edges
    agent-session search edges '@az[AZ{ @az[AZ{'
    run -1 agent-session search edges 'az{az{'
    run -1 agent-session search tool_call
    run -1 agent-session search s 'make test'
}

@test "a fork is a copy with a parent, and may stop before a turn" {
    { turns 1 && todos plan && turns 2 && compaction s1 0 && turns 3; } | session s
    [[ $(agent-session fork --id whole) == whole && $(gist context) == "s1 q3 a3 plan" ]]
    agent-session fork s --before 2 --id early
    user other | agent-session append
    [[ $(gist context early) == "q1 a1 other plan" && $(gist show s) == "q1 a1 plan q2 a2 s1 q3 a3" ]]
    holds 'first.parent_id == "s"' "$(agent-session path early)"
    run -2 agent-session fork s --id early
    run -1 agent-session fork s --before 5
}

@test "rewind undoes and redoes turns by appending, until the conversation goes on" {
    { turns 1 && todos early && turns 2 && todos late && turns 3; } | session s
    file=$(agent-session path)
    cp "$file" before
    agent-session rewind --undo 2
    [[ $(gist context) == "q1 a1 early" && $(gist show) == "q1 a1 early" ]]
    holds 'last | .drop == 4 and (has("records") | not)' "$file"
    run -1 agent-session search q2
    [[ $(gist show "$(agent-session fork s)") == "q1 a1 early" ]]

    agent-session name s kept
    agent-session rewind s --redo 1
    [[ $(gist context s) == "q1 a1 q2 a2 kept late" ]]
    turns 9 | agent-session append s
    run -1 agent-session rewind --redo 1
    [[ $output == *"nothing to redo"* && $(gist show) == "q1 a1 early q2 a2 late q9 a9 kept" ]]
    cmp -n "$(wc -c <before)" before "$file"
}

@test "rewind crosses a compaction both ways, and the stage answers it as an open" {
    { turns 1 2 && compaction s1 2 && turns 3 4 && compaction s2 0 && turns 5; } | session s
    run -0 stage '{"type":"open","mode":"continue"}' '{"type":"open","mode":"rewind","before":4}'
    holds '.[6:] | map(.summary // .text // .type) == ["session", "q2", "assistant", "s1", "q3", "assistant", "opened"]'
    agent-session rewind --before 2
    [[ $(gist context) == "q1 a1" ]]
    agent-session rewind --before 6
    [[ $(gist context) == "s2 q5 a5" ]]
    run -1 agent-session rewind --before 7
}
