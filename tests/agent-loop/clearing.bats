#!/usr/bin/env bats

load ../support/common
load drive

prepare() {
    export MODEL_NEVER_DROPS=1
    config 'retry_delay: 0'
}

choose() { export AGENT_MODEL=$1; }

# prints FIRST LAST: replies that each think, and print 8 KB in which every line names the turn.
prints() {
    for turn in $(seq "$1" "$2"); do
        echo "{\"thinking\":\"hm $turn\",\"calls\":[{\"name\":\"bash\",\"input\":{\"command\":\"seq -f output-$turn-%030g 200\"}}]}"
    done
}

# long_run API MODEL [REPLY]...: 30 turns, of which the first two read a skill and a source file.
# The cache is dear to read, so that clearing soon pays.
long_run() {
    mkdir -p skill
    echo 'Always tie the bow twice.' >skill/SKILL.md
    printf 'int tie_bow(int times) {\n    return times * 41;\n}\n' >bow.c
    model "$1" "$(calls read '{"path":"skill/SKILL.md"}')" "$(calls read '{"path":"bow.c"}')" "$(prints 3 30)" "${@:3}"
    choose "$2"
    config "models: {$2: {price: {input: 4, output: 20, cache_read: 2}}}"
}

@test "old turns are cleared, the user's words and skills stay, and recall brings a turn back" {
    long_run anthropic claude-sonnet-5-5 "$(calls recall '{"turn":2}' recall '{"text":"output-4-000000000000000000000000000077"}' recall '{"turn":999}')" \
        "$(says fine)" "$(calls write '{"path":"bow.c","content":"x"}')" "$(says again)"
    run -0 ask 'the goal'
    holds 'any(.type == "clearing" and .records == null) and all(.type != "retry") and last.result == "fine"'
    holds '.[30] | (.tools | index("recall")) and (.turns | map(.text // "") | join("\n")
        | test("the goal") and test("tie the bow twice") and test("2 read bow.c") and test("bow.c: tie_bow")
          and (test("times . 41|output-3-0") | not) and test("output-21-0"))' "$REQUESTS"
    holds 'last.turns[-3:] | (.[0].text | test("times . 41")) and (.[1].text | test("^.turn 4, result of bash seq.*\n.*75\n.*76\n.*77\n"))
        and .[2].is_error' "$REQUESTS"
    holds 'all(.[0].tools[]; . != "recall") and any(.[] | select(.tools | index("recall")).turns[]; .role == "thinking")' "$REQUESTS"

    # A second run sends the same, and still knows which files were read.
    run -0 ask more -c
    holds '.[32].turns[:.[31].turns | length] == .[31].turns and .[32].body.tools == .[31].body.tools' "$REQUESTS"
    [[ $(<bow.c) == x ]]
    stored 'map(select(.type == "tool_result")) | length == 34'

    # The file alone gives agent-stream the same messages, and an undo brings back all that came before.
    model anthropic "$(says one)" "$(says two)"
    { cat "$(agent-session path)"; user last; } | agent-stream >/dev/null
    holds '.[0].turns | any(.text? // "" | test("2 read bow.c")) and length < 80' "$REQUESTS"
    agent-session rewind --undo 2
    run -0 ask fresh -c
    holds '.[1] | (.turns | length) == 1 and all(.tools[]; . != "recall")' "$REQUESTS"
}

# cleared_after REPLY...: one run and then, with the cache cold, a second, which clears all but ten
# turns.
cleared_after() {
    model anthropic "$@"
    choose claude-sonnet-4-5
    AGENT_CLEAR_CONTEXT=false run -0 ask go
    touch -d '10 minutes ago' "$(agent-session path)"
    run -0 ask more -c
    stored 'any(.type == "clearing")'
}

@test "recall says where a text is, shows what is around it, and can show one call of a turn" {
    { seq -f 'line %g' 40; printf 'fmts = [\n  "iso",\n]\n'; seq 3000; } >a.py
    seq -f 'other %g' 2000 >b.py
    cleared_after "$(calls todo '{"op":"set","tasks":["an old task"]}')" \
        "$(calls read '{"path":"a.py","offset":30,"limit":20}' read '{"path":"a.py","offset":100}' read '{"path":"b.py"}')" \
        "$(calls todo '{"op":"clear"}')" "$(calls bash "{\"command\":\"cd $PWD && true\"}")" \
        "$(prints 5 19)" "$(says fine)" \
        "$(calls recall '{"text":"fmts = [\n  \"iso"}' recall '{"turn":2,"call":"a.py"}' recall '{"turn":2}' recall '{"text":"other"}')" "$(says fine)"
    holds 'last.turns | any(.text? // "" | contains("2 read a.py:30-49; read a.py:100-; read b.py") and contains("4 bash true"))' "$REQUESTS"
    stored 'any(.name == "read" and (.content | contains("[todo")))'
    holds 'last.turns[-4:] | map(.text)
        | (.[0] | startswith("[turn 2, result of read a.py, from line 39]\nline 39\nline 40\nfmts = [\n  \"iso\",\n]\n"))
        and (.[1] | contains("fmts") and (contains("other") | not))
        and (.[2] | contains("other 1") and (contains("[todo") | not))
        and (.[3] | startswith("[turn 2, result of read b.py]\nother 1\n"))' "$REQUESTS"
}

@test "a file that a cleared command has changed is not kept, and one that new code imports is" {
    seq -f 'unit_%g = 1' 200 >units.py
    seq -f 'test_%g = 1' 900 >test_all.py
    cleared_after "$(calls read '{"path":"units.py"}')" "$(prints 2 8)" \
        "$(calls write '{"path":"new.py","content":"def first():\n    return 4711\n"}' read '{"path":"test_all.py"}')" \
        "$(calls bash '{"command":"cat >>new.py <<E\nfrom units import unit_1\ndef second():\n    pass\nE"}')" \
        "$(for i in $(seq 9); do calls bash "{\"command\":\"seq -f $i-%g 170\"}"; echo; done)" "$(says fine)" "$(says fine)"
    holds 'last.body | tostring | contains("unit_200") and contains("new.py: first") and contains("new.py: second")
        and (test("4711|test_900") | not)' "$REQUESTS"
}

@test "a fork and a compaction after a clearing keep the user's words and the way back" {
    cleared_after "$(prints 1 24)" "$(says fine)" "$(says fine)"
    model anthropic '{"match":"Summarize this","text":"THE SUMMARY"}' "$(calls recall '{"turn":2}')" "$(says fine)"
    config 'context_window: 48000'
    agent-session fork --id copy
    start_loop '"open":{"mode":"continue"}'
    send '{"type":"compact"}'
    await session '"id":"copy"'
    await compaction
    tell again
    await result
    end_loop
    holds 'last.turns | any(.text == "go") and any(.text? // "" | contains("THE SUMMARY")) and (last.text | test("output-2-0+200"))' "$REQUESTS"
}

@test "each clearing starts with what the last one settled, and marks it for the cache" {
    long_run anthropic claude-sonnet-4-5 "$(says fine)"
    run -0 ask go
    # shellcheck disable=SC2016 # the variables are jq's
    holds '[.[].body | [.messages[].content[]] | {blocks: map(del(.cache_control)), marks: [to_entries[] | select(.value.cache_control).key]}]
        | [range(1; length) as $i | select((.[$i].blocks | length) < (.[$i - 1].blocks | length)) | [.[$i - 1], .[$i]]]
        | length > 1 and all(.[1:][]; .[0].marks[0] as $m | .[1].blocks[:$m + 1] == .[0].blocks[:$m + 1] and .[1].marks[0] < $m + 20)' "$REQUESTS"
}

@test "a session that is not saved can recall too, on the other protocols" {
    for api in chat responses; do
        : >"$CONFIG/config.yaml"
        long_run "$api" claude-sonnet-4-5 "$(calls recall '{"turn":3}')" "$(says fine)"
        run -0 ask go --no-session
        holds 'last.turns[-1].text | test("you called bash") and test("output-3-0+200")' "$REQUESTS"
    done
}

@test "clear_context turns it off, and a cache that has expired makes it free" {
    model anthropic "$(prints 1 14)" '{"text":"fine","times":-1}'
    choose claude-sonnet-4-5
    run -0 ask go
    run -0 ask soon -c
    touch -d '10 minutes ago' "$(agent-session path)"
    AGENT_CLEAR_CONTEXT=false run -0 ask later -c
    stored 'all(.type != "clearing")'
    touch -d '10 minutes ago' "$(agent-session path)"
    run -0 ask later -c
    stored 'map(select(.type == "clearing").cold) == [true]'
}

@test "a new prompt voids Claude's thinking once, and what it thinks after that is sent back" {
    model anthropic '{"thinking":"old","text":"one"}' '{"thinking":"new","text":"two"}' "$(says three)"
    choose claude-sonnet-5-5
    run -0 ask first
    echo 'Be kind.' >AGENTS.md
    run -0 ask second -c
    run -0 ask third -c
    holds 'map([.turns[] | select(.role == "thinking").text]) == [[], [], ["new"]]' "$REQUESTS"
}

@test "a second read of what is in view is one line, and so is a run of one line" {
    seq 1000 >numbers
    model anthropic "$(calls read '{"path":"numbers"}')" "$(calls read '{"path":"numbers"}')" \
        "$(calls bash '{"command":"echo 1001 >>numbers; yes warning: deprecated | head -50; echo end"}')" \
        "$(calls read '{"path":"numbers"}')" "$(says fine)"
    run -0 ask go
    holds 'last.turns | map(select(.role == "result").text) | (.[1] | test("^.unchanged") and length < 100)
        and .[2] == "warning: deprecated\n[that line 50 times in all]\nend\n" and (.[3] | test("1001"))' "$REQUESTS"
}

@test "a summary that the model answers with a call is asked for again, with calls forbidden" {
    seq 9000 >long.txt
    config 'context_window: 16000'
    model anthropic '{"sent":"\"tool_choice\"","text":"THE SUMMARY"}' \
        '{"match":"Summarize this","text":"Let me look.","calls":[{"name":"ls","input":{}}]}' \
        '{"calls":[{"name":"read","input":{"path":"long.txt"}}]}' '{"calls":[{"name":"ls","input":{}}],"usage":{"input":12500}}' "$(says fine)"
    run -0 ask go
    stored 'map(select(.type == "compaction") | [.summary, .usage.input]) == [["THE SUMMARY", 20]]'
}

@test "the cache is renewed through a long command and a pause, for at most the cost of a miss" {
    config 'cache_seconds: 1' 'models: {claude-test: {price: {input: 4, output: 4, cache_read: 2, cache_write: 4}}}'
    model anthropic "$(calls bash '{"command":"until [ -e go ]; do sleep 0.02; done"}')" "$(says fine)"
    choose claude-test
    start_loop '"can_ask":true'
    tell go
    await warming '"cost_usd":0.02'
    touch go
    await warming '"cost_usd":0.04'
    send '{"type":"context"}'
    await context '"warming_usd":0.04'
    end_loop
    holds 'map(.body.max_tokens == 0) == [false, true, false, true]
        and .[1].body.messages == .[0].body.messages and .[3].body.messages == .[2].body.messages' "$REQUESTS"
    run -0 agent-session cost --by model --output ndjson
    holds '.[0] | .model == "claude-test" and .requests == 4 and .warming_usd == 0.04'
}

# pauses NAME CONFIG [FIELDS]: in the background, a loop whose one answer is followed by a pause that
# lasts until the test ends. Its events go to NAME.events.
pauses() {
    mkdir -p "$SCRATCH/$1/agent"
    { cat "$CONFIG/config.yaml"; echo "$2"; } >"$SCRATCH/$1/agent/config.yaml"
    local input
    mkfifo "$SCRATCH/$1.input"
    XDG_CONFIG_HOME=$SCRATCH/$1 agent-loop <"$SCRATCH/$1.input" >"$SCRATCH/$1.events" 3>&- &
    STARTED+=("$!")
    exec {input}>"$SCRATCH/$1.input"
    { echo "{\"type\":\"configure\"${3:+,$3}}"; user "$1"; } >&"$input"
    eventually grep -qs '^{"type":"result"' "$SCRATCH/$1.events"
}

@test "renewals stop at the cost of a miss, and none is made past --max-cost, when off or with nobody there" {
    config 'cache_seconds: 1' 'models: {claude-test: {price: {input: 4, output: 4, cache_read: 2, cache_write: 4}}}'
    model anthropic '{"text":"fine","usage":{"input":10000},"times":-1}'
    choose claude-test
    pauses capped '' '"can_ask":true'
    pauses poor 'max_cost: 0.05' '"can_ask":true'
    pauses off 'keep_cache: false' '"can_ask":true'
    pauses alone ''
    # This one is the clock: by its second renewal the others are overdue for theirs.
    sed -i 's/cache_write: 4/cache_write: 40/' "$CONFIG/config.yaml"
    start_loop '"can_ask":true'
    tell clock
    await warming
    await warming
    end_loop
    holds 'map(select(.body.max_tokens == 0).turns[-1].text | select(. != "clock")) == ["capped"]' "$REQUESTS"
}

@test "a folder's instructions come once in a session, until someone else changes them" {
    mkdir web
    echo 'Rules of web.' >web/AGENTS.md
    look=$(calls ls '{"path":"web"}')
    model anthropic "$look" "$(says one)" "$look" "$(says two)" "$look" "$(says three)"
    run -0 ask first
    run -0 ask second -c
    echo 'More rules.' >>web/AGENTS.md
    run -0 ask third -c
    stored 'map(select(.type == "tool_result").content | test("Rules of web")) == [true, false, true]'
}
