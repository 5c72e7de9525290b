#!/usr/bin/env bats
load ../support/common
load ../support/browser.bash
load records

SAMPLE=$BATS_TEST_DIRNAME/sample.jsonl
PI=$BATS_TEST_DIRNAME/pi.jsonl

clean_up() { browser_finish; }

@test "a JSONL export imports to the same conversation, under a new id" {
    agent-session import "$SAMPLE" --id first
    agent-session export --format jsonl | tee exported | agent-session import - >id
    [[ $(<id) != first ]]
    diff <(sed 1d exported) <(agent-session show "$(<id)" | sed 1d)
}

@test "Pi's current branch is imported, with its compaction, edits, usage and name" {
    run -0 agent-session import "$PI" --id pi
    [[ $output == *"abandoned branches were left out: 2"* ]]
    [[ $(gist context) == "second answer summary third from-pi" ]]
    run -0 agent-session show
    holds '.[1] == {type: "user", text: "café", images: [{media_type: "image/png", data: "AAAA"}],
        time: "2026-05-01T10:00:01.000Z"}'
    holds '.[2] | .content == [{type: "thinking", text: "hm"}, {type: "tool_call", id: "c1", name: "read", input: {path: "a"}}]
        and .stop == "tool_use" and .usage == {input: 5, output: 6, cache_read: 7, cache_write: 8}'
    holds '(.[3] | [.id, .content, .is_error] == ["c1", "trimmed", false]) and .[6].stop == "cancelled"'
    holds '.[7].state | .cost_usd == 0.25 and .name == "from-pi"'
}

@test "an entry whose parent is lost costs no earlier history, and is reported" {
    sed '5s/.\{20\}$//' "$PI" >damaged
    run -0 agent-session import damaged
    [[ $output == *"line 5: damaged"*"missing parent"* ]]
    [[ $(gist show) == "café hm abandoned from-pi second answer summary third" ]]
}

@test "records of unknown types are not left out in silence" {
    sed 's/"type":"message","id":"b"/"type":"novel","id":"b"/' "$PI" >theirs
    sed 's/"type":"todos"/"type":"novel"/' "$SAMPLE" >ours
    for file in theirs ours; do
        run -0 agent-session import "$file"
        [[ $output == *"types"*"were left out: 1"* ]]
    done
}

@test "a file imports the same however an editor saved it" {
    for file in "$SAMPLE" "$PI"; do
        agent-session import "$file"
        expected=$(gist show)
        { printf '\xef\xbb\xbf'; sed 's/$/ \r\n\r/' "$file"; } >saved.windows
        tr '\n' '\r' <"$file" >saved.mac
        { echo; head -c -1 "$file"; } >saved.blank
        sed 's/$/\r/' "$file" | iconv -t UTF-16 >saved.wide
        for saved in saved.*; do
            run -0 agent-session import "$saved"
            [[ $output != *damaged* && $(gist show) == "$expected" ]]
        done
    done
}

@test "what cannot be imported says why, and makes no session" {
    echo 'not a session' >notes
    jq . "$SAMPLE" >pretty
    sed '1s/"version":3/"version":4/' "$PI" >future
    for file in notes pretty /dev/null; do
        run -1 agent-session import "$file"
        [[ $output == *"holds no conversation"* ]]
    done
    run -1 agent-session import future
    [[ $output == *"version 4 of Pi's format"* && ! -e $STATE ]]
}

@test "exports put each result with its call, and a cut reply does not swallow what follows" {
    agent-session import "$SAMPLE"
    run -0 agent-session export --format markdown
    [[ ${lines[0]} == "# Fix the leap-year bug" && $output == *$'`make test` (exit 2)\n\n```\nFAIL is_leap(1900)\n```'* ]]
    [[ $output == *$'{\n```\n\n*The reply was interrupted.*' ]]
    run -0 agent-session export
    [[ $output == *"<em>exit 2</em></summary>"$'\n'"<pre><code>FAIL"* && $output == *"<td>1900</td>"* ]]
    [[ $output == *'<span class="added">+    return'* && $output == *'href="https://example.org/calendar"'* ]]
}

@test "no text in a session can add to the page's markup, load anything, or reach a terminal" {
    text=$'"\'></title></pre><script>x</script><img src=x onerror=y> \e[2J &#27;\n\n[a](JavaScript:x) ![b](http://localhost/b) <data:x>\n\n````"><i>\n'
    jq -nc --arg t "$text" '[{media_type: "image/png", data: $t}, {media_type: $t, data: "AA"}] as $images |
        {type: "name", name: $t}, {type: "user", text: $t, time: $t, $images},
        {type: "assistant", model: $t, content: [{type: "text", text: $t}, {type: "thinking", text: $t},
            {type: "tool_call", id: "a", name: $t, input: {command: $t, ($t): [$t]}}]},
        {type: "tool_result", id: "a", content: $t, $images}, {type: "tool_result", id: $t, name: $t, details: {diff: $t}},
        {type: "todos", tasks: [{text: $t}]}, {type: "compaction", summary: $t, kept: 0}' | session s
    agent-session export >page
    agent-session export --format markdown >text
    run -1 grep -c $'\e' page text
    run -1 grep -iE '<(script|i)\b|<[^>"]*("[^"]*"[^>"]*)* on[a-z]*=' page
    [[ $(grep -oE ' (href|src)="[^"]{0,14}' page | sort -u | tr -d '"' | xargs) == "href=#turn-1 href=http://localho src=data:image/png" ]]
    [[ $(grep -c '</title>' page) == 1 ]]
    grep -q "default-src 'none'" page
}

@test "in a browser, a long prompt and a long reply are folded, and open whole" {
    session s <<EOF
{"type":"user","text":"$(seq -s '\n' 3000)"}
{"type":"assistant","content":[{"type":"text","text":"$(seq -s '\n\n' 3000)"}]}
EOF
    agent-session export s >page.html
    browser_start
    page open "file://$PWD/page.html"
    page until 'document.body.scrollHeight < 2000'
    page click '.prose + .rest summary'
    page until 'document.querySelector(".prose").clientHeight > 3000 * 16'
    page click '.user .rest summary'
    page until 'document.querySelector(".user").clientHeight > 3000 * 16'
}

@test "an export counts subagents and summaries, folds a long prompt, and hides what only the model is told" {
    session s <<EOF
{"type":"user","text":"<environment>\\nBEARINGS\\n</environment>\\n\\nreview it"}
{"type":"assistant","content":[{"type":"tool_call","id":"a","name":"spawn_agent","input":{"task":"look"}},{"type":"tool_call","id":"b","name":"read","input":{"path":"pom.xml"}}],"usage":{"input":100,"output":10},"cost_usd":1}
{"type":"tool_result","id":"b","name":"read","content":"<environment>maven</environment>"}
{"type":"tool_result","id":"a","name":"spawn_agent","content":"found\\n\\n[todo: REMINDER]","reminder":"\\n\\n[todo: REMINDER]","details":{"usage":{"input":2000,"output":200},"cost_usd":20}}
{"type":"user","text":"<environment>JOB ENDED</environment>"}
{"type":"user","text":"$(seq -s '\n' 3000)"}
EOF
    for format in markdown html; do
        run -0 agent-session export s --format $format
        [[ $output == *'review it'*'2100 in, 210 out'*\$21.00*found*maven* ]]
        [[ $output != *BEARINGS* && $output != *REMINDER* && $output != *'JOB ENDED'* ]]
    done
    [[ $output == *$'\n24\n</div>\n<details class="rest"><summary>2976 more lines'*3000* ]]
    [[ $(agent-session list) == *'review it'* ]]
    echo '{"type":"compaction","summary":"s","kept":0,"state":{"usage":{"input":2500,"output":300},"cost_usd":23}}' |
        agent-session append s >/dev/null
    [[ $(agent-session export s --format markdown) == *'2500 in, 300 out'*\$23.00* ]]
}
