#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load ../support/common
load web.bash

prepare() { echo '<p>hi' >p.html && exec </dev/null; }

@test "init makes a private folder that git ignores, keeps what is there, and doctor agrees" {
    git init -q
    git add p.html
    run -0 agent-web doctor
    holds '.[0] | .status == "ok" and any(.checks[]; .name == "initialized" and .status == "missing")'
    for command in 'wait --id a' clean 'init --shell-only'; do
        # shellcheck disable=SC2086 # it is several words
        run -1 agent-web $command
        [[ $output == *"run 'agent-web init'"* ]]
    done
    run -0 agent-web init
    holds '.[0] | .next_command == "agent-web serve" and .preserved == [] and (.created | length) > 5'
    [[ $(stat -c %a .agent-web .agent-web/token) == $'700\n600' && $(git status -s) == 'A  p.html' ]]
    agent-web status --title Mine
    echo mine >.agent-web/shell/app.js
    run -0 agent-web init
    holds '.[0].created == []'
    run -1 agent-web serve --custom-shell
    [[ $output == *"--shell-only"* ]]
    agent-web init --shell-only
    state '.title == "Mine"'
    grep -q X-Agent-Web-Token .agent-web/shell/app.js
    echo '{' >.agent-web/state.json
    run -1 agent-web doctor
    holds '.[0] | .status == "error" and any(.checks[]; .hint // "" | test("init --force"))'
    agent-web init --force
    run -0 agent-web status
    holds '.[0].state | .status == "idle" and (.context | length) == 3
        and (.updated_at | test("^[-0-9]{10}T[:0-9]{8}[-+][0-9]{2}:[0-9]{2}$"))'
    [[ $output != *"$(<.agent-web/token)"* ]]
}

@test "panel and status set what the page shows, and say how to wait" {
    run -0 agent-web panel --id '../my panel!' --file p.html --context a=b:c --context 'd: e' --context f
    holds '.[0] | .status == "ok" and .panel == "panels/my-panel.html" and (has("next_command") | not)'
    cmp p.html .agent-web/panels/my-panel.html
    state '.context | map([.["label"], .value]) == [["a", "b:c"], ["d", "e"], ["Context", "f"]]'
    agent-web panel --id later --file - --no-activate <p.html
    state '.active_panel == "panels/my-panel.html"'
    run -0 agent-web status --panel later --wait-id w
    holds '.[0] | .status == "waiting_for_user" and .wait_required and .wait == {id: "w", type: "panel"}
        and .next_command == "agent-web wait --id w --type panel" and .state.active_panel == "panels/later.html"'
    run -0 agent-web status --title T
    holds '.[0] | .next_command == null and .wait.id == null and has("hint")'
    agent-web status --state running
    state '.status == "running" and .active_input_id == null'
    mkdir "it's here"
    run -0 agent-web choice --project "it's here" --session two --id 'a b' --option x --option 'y: Why'
    holds '.[0].choices == [{id: "x", "label": "x"}, {id: "y", "label": "Why"}]'
    run -1 --separate-stderr sh -c "$(jq -r .next_command <<<"$output") --timeout 0.01"
    [[ $output == '' && $stderr == *"no page is being served"*"--session two --timeout 0.01" ]]
}

@test "bad input is refused with its cause, and changes nothing" {
    agent-web init
    cp -r .agent-web ../before
    refused() { run "-$1" agent-web "${@:3}" && [[ $output == *"$2"* ]]; }
    refused 2 --id panel --file p.html
    refused 2 --option choice --id a
    refused 2 session status --session ../x
    refused 2 seconds wait --id a --timeout soon
    refused 2 --allow-remote serve --host 0.0.0.0
    refused 1 'name a panel' panel --id '!!' --file p.html
    refused 1 missing.html panel --id a --file missing.html
    refused 1 'not a unified diff' panel --id a --file p.html --format diff
    refused 1 'diff is empty' panel --id a --file - --format diff
    refused 1 'empty side' choice --id a --option x=
    refused 1 'two options' choice --id a --option x --option x=y
    refused 1 'drop --state' status --state idle --wait-id a
    refused 1 'under panels/' status --panel panels/../token
    refused 1 terminal wait --id a --cli-fallback
    refused 1 'another type' emit --type choice_consumed
    refused 1 "set 'type'" emit --type note --data '{"type":"choice_consumed"}'
    refused 1 object emit --type note --data '[]'
    refused 1 title learn --file <(echo '{"title":" "}')
    refused 1 'line 2' learn --file <(printf '{"title":"a",\n}')
    diff -r .agent-web ../before
    run -0 agent-web emit --type note --message m --data '{"n":1}'
    logged '.[-1] | del(.ts) == {type: "note", message: "m", n: 1}'
}

@test "a lesson reads the same however it was saved, and is named after its id or title" {
    local lesson=$ROOT/examples/web/lesson.json
    run -0 agent-web learn --file "$lesson" --context extra=1
    holds '.[0] | .input_id == "learn-pipes" and .next_command == "agent-web wait --id learn-pipes --type panel"'
    state '.title == "How a pipeline ends" and (.context | map(.value)) == ["learn", .title, "Concept", "panel_input", "1"]'
    mv .agent-web/panels/learn-pipes.html clean.html
    same() { agent-web learn --file - && cmp clean.html .agent-web/panels/learn-pipes.html; }
    sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' "$lesson" | same
    iconv -t UTF-16 "$lesson" | same
    jq -S --tab . "$lesson" | sed 's/"title"/"Title"/; s/"choice"/" Choice"/' | same
    run -0 agent-web learn --file <(echo '{"title":"管道"}')
    holds ".[0] | .input_id == null and .panel == \"panels/learn-$(printf 管道 | sha1sum | head -c 10).html\""
    state '.status == "learning" and .active_input_id == null'
}

@test "a diff hides nothing from its reviewer, and keeps its numbers whatever its lines hold" {
    printf -- '--- a/f\r\n+++ b/f\r\n@@ -0,0 +1,3 @@\r\n+a\rb\r\n+\e]0;rm -r\a\xe2\x80\xae\r\n+caf\xe9\r\n' >f.patch
    agent-web panel --id d --file f.patch
    run -0 grep -oP '(?<=<b></b><b>)\d.*(?=</code>)' .agent-web/panels/d.html
    diff - <(echo "${output//<\/b><code>/ }") <<'ROWS'
1 a&lt;U+000D&gt;b
2 &lt;U+001B&gt;]0;rm -r&lt;U+0007&gt;&lt;U+202E&gt;
3 caf�
ROWS
}

@test "what came with a clone is not believed, and links in the folder are not followed" {
    serve
    agent-web choice --id go --option yes
    click yes
    cp -a . ../clone
    cd ../clone
    run -1 agent-web wait --id go --timeout 0
    [[ $output == *"not set up"* ]]
    run -0 agent-web status
    [[ $output == *"made elsewhere"* && $(<.agent-web/token) != "$(<"$WORK/.agent-web/token")" ]]
    run -1 agent-web wait --id go --timeout 0
    grep -q yes .agent-web/foreign-*/inbox/events.jsonl

    cd "$WORK"
    : >../victim
    ln -sf "$SCRATCH/victim" .agent-web/events.jsonl
    answers 500 /api/choice -d '{"value":"yes"}'
    run -3 agent-web emit --type note
    [[ ! -s ../victim ]]
    ln -sf "$SCRATCH/victim" .agent-web/inbox/events.jsonl.lock
    run -3 agent-web status
}

@test "a wait that has lost its reader ends, and leaves the answer for the next" {
    agent-web init
    mkfifo pipe
    local reader; exec {reader}<>pipe
    abandoned() { exec agent-web wait --id note --type panel >pipe {reader}<&-; }
    background abandoned
    eventually state '.active_input_id == "note"'
    exec {reader}<&-
    eventually gone "$PID"
    rm .agent-web/token
    serve
    answer note kept
    run -1 sh -c 'exec agent-web wait --id note --type panel 4<>pipe >pipe 4<&-'
    [[ $output == *"nobody reads"* && $(agent-web wait --id note --type panel) == kept ]]
}

@test "wait can take a typed line, and says how to go on before anyone cuts it short" {
    agent-web choice --id go --option yes
    run -0 "$ROOT/tests/support/converse" 'run this again' $'\nmaybe\n' -- agent-web wait --id go --cli-fallback
    logged 'any(.type == "cli_override" and .value == "maybe" and .choice_id == "go")'
    state '.status == "idle" and .choices == []'
}

@test "a choice's title goes with its question" {
    agent-web status --title Mine
    agent-web choice --id a --title 'First?' --option yes
    agent-web choice --id b --title 'Second?' --option yes
    agent-web panel --id p --file - <<<'To help you choose'
    state '.title == "Second?"'
    serve
    click yes
    agent-web wait --id b --timeout 30
    agent-web panel --id p --file - <<<Next
    state '.title == "Mine"'
}

@test "options, formats and titles are taken as they were meant" {
    run -0 agent-web choice --id when --option 'Meet at 10:30' --option https://a.test --option b:Later
    holds '.[0].choices | map(.["label"]) == ["Meet at 10:30", "https://a.test", "Later"]'
    agent-web learn --file <(echo '{"title":"Pipes"}')
    shown() { agent-web panel --id p --file - >/dev/null && grep -qF -- "$1" .agent-web/panels/p.html; }
    shown '<em>so</em>' <<<'Just *so*'
    state '.title == "agent-web" and .status != "learning" and (.context | length) == 3'
    shown '<td align="right">2</td>' <<<$'a|b\n-|-:\n1|2'
    shown '<td>-</td>' <<<$'|a|b|\n|-|-|\n|-|-|'
    shown $'|-|-|' <<<$'```\n|a|b|\n|-|-|\n```'
    shown 'class="line added"' < <(diff -u /dev/null p.html)
    shown 'Some <b>bold</b>' <<<'Some <b>bold</b>'
}

@test "a lesson's other spellings are accepted, and what is unclear is refused by its field" {
    lesson() { agent-web learn --id l --file <(echo "{\"title\":\"T\",$1}"); }
    lesson '"questions":[{"question":"Which?","choices":[{"text":"This"},"That"]}]'
    grep -qF '{"prompt":"Which?","options":[{"label":"This"},{"id":"That"}]}' .agent-web/panels/learn-l.html
    refused() { run -1 lesson "$2" && [[ $output == *"$1"* ]]; }
    refused "questions[0] has no 'prompt'" '"questions":[{"ask":"Why?"}]'
    refused "questions[0].options[1] has no 'label'" '"questions":[{"prompt":"?","options":["a",{"name":"b"}]}]'
    refused "questions[0].options[1] repeats the id 'a'" '"questions":[{"prompt":"?","options":["a","a"]}]'
    refused "questions[1] repeats the id 'q2'" '"questions":[{"id":"q2","prompt":"?"},"Why?"]'
    refused "concepts[0] has no 'term'" '"concepts":[{"name":"x"}]'
}
