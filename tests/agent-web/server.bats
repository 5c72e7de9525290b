#!/usr/bin/env bats
load ../support/common
load web.bash

prepare() { echo '<p>hi' >p.html && serve; }

@test "only what is awaited gets in, with the state's label, and consuming it resets the page" {
    answers 400 /api/choice -d '{"value":"a"}'
    agent-web choice --id pick --option a=Apple
    answers 400 /api/choice -d '{"value":"b"}'
    answers 400 /api/choice -d '[]'
    answers 409 /api/choice -d '{"choice_id":"other","value":"a"}'
    answers 200 /api/choice -d '{"value":"a","label":"Forged"}'
    holds '.[0].event | .["label"] == "Apple" and .session_id == "cli-main" and (.event_id | test("^[0-9a-f]{32}$"))'
    [[ $(agent-web wait --id pick) == a ]]
    state '.status == "idle" and .choices == [] and .active_choice_id == null'
    answers 409 /api/choice -d '{"choice_id":"pick","value":"a"}'

    agent-web panel --id p --file p.html --wait-id note
    answers 409 /api/panel-input -d '{"input_id":"other","text":"x"}'
    answers 400 /api/panel-input -d '{"input_id":"a b","text":"x"}'
    answers 400 /api/panel-input -d '{"input_id":"note","text":" "}'
    answers 400 /api/panel-input -d '{"input_id":"note","text":"x","meta":[]}'
    answers 413 /api/panel-input -d "$(jq -nc '{id: "note", text: ("漢" * 20001)}')"
    answers 200 /api/panel-input -d "$(jq -nc '{id: "note", text: ("漢" * 20000)}')"
    holds '.[0].event.panel_id == "panels/p.html"'
    logged 'map(.type) | contains(["choice_requested", "choice_received", "choice_consumed", "panel_input_received"])'
}

@test "publishing again voids earlier answers, the latest text wins, and clean keeps the unspent" {
    agent-web choice --id q --option a --option b
    click a
    agent-web choice --id q --option a --option b
    click b
    agent-web panel --id p --file p.html --wait-id q
    answer q stale
    agent-web panel --id p --file p.html --wait-id q
    run -1 agent-web wait --id q --type panel --timeout 0
    answer q first
    printf '\n7\n{"event_id":' >>.agent-web/inbox/events.jsonl
    answer q second
    rm .agent-web/inbox/unspent.jsonl
    run -0 agent-web clean
    holds '.[0] | .removed == 3 and .remaining == 2'
    [[ $(agent-web wait --id q --type any) == b && $(agent-web wait --id q --type any) == second ]]
    run -1 agent-web wait --id q --type any --timeout 0

    background agent-web wait --id q --type panel >again
    eventually state '.active_input_id == "q"'
    agent-web clean
    answer q third
    wait "$PID"
    [[ $(<again) == third ]]
}

@test "with 20 waiters and 1,000 inputs at once, each input is delivered exactly once" {
    drain() { local value && while value=$(agent-web wait --id q 2>/dev/null) && [[ $value != end ]]; do echo "$value"; done; }
    # Through the file protocol, since the page takes no more once the first has been consumed.
    send() {
        for value; do printf '{"type":"choice","event_id":"%s","choice_id":"q","value":"%s"}\n' "$value" "${value%-*}"; done |
            flock .agent-web/inbox/events.jsonl.lock cat >>.agent-web/inbox/events.jsonl
    }
    local waiters=() senders=()
    for i in {1..20}; do background drain >"got.$i"; waiters+=("$PID"); done
    for i in {10..59}; do background send "$i"{10..29}; senders+=("$PID"); done
    wait "${senders[@]}"
    send end-{1..20}
    wait "${waiters[@]}"
    sort got.* | cmp - <(printf '%s\n' {10..59}{10..29})
}

@test "two sessions share neither state, panels nor input, and a taken port is passed over" {
    local first=$SITE
    agent-web choice --id q --option main
    serve --session two --port "${SITE##*:}"
    [[ $SITE != "$first" ]]
    agent-web panel --session two --id own --file p.html
    agent-web choice --session two --id q --option other
    click other
    run -1 agent-web wait --id q --timeout 0
    [[ $(agent-web wait --session two --id q) == other ]]
    answers 200 /panels/own.html
    serve
    [[ $SITE == "$first" ]]
    answers 404 /panels/own.html
    state '.active_choice_id == "q"'
}

@test "a browser needs the token even to read, and no path leads out of the served folders" {
    for path in /api/state /api/stream /health /panels/main.html /assets/a; do
        answers 403 "$path" -H 'Sec-Fetch-Site: cross-site'
    done
    answers 200 /api/state -H 'Sec-Fetch-Site: same-origin' -H "X-Agent-Web-Token: $TOKEN"
    [[ $output != *"$TOKEN"* ]]
    local view; view=$(jq -r .view <<<"$output")
    echo picture >.agent-web/assets/generated/a.txt
    mkfifo .agent-web/assets/fifo
    ln -s generated/a.txt .agent-web/assets/inner
    ln -s ../token .agent-web/assets/up
    ln -s "$WORK/p.html" .agent-web/panels/out.html
    echo planted >.agent-web/shell/index.html
    answers 200 "${view}assets/inner" -i
    [[ $output == *"Content-Security-Policy: sandbox"*picture* ]]
    for path in /assets/up /panels/out.html "${view}assets/up" "${view}inbox/events.jsonl" /view/0/panels/main.html \
        /assets/../token /assets/%2e%2e/token /shell/..%2ftoken; do
        answers 403 "$path"
    done
    for path in /assets//token /assets/fifo /assets/generated; do
        answers 404 "$path"
    done
    answers 200 /
    [[ $output != *planted* ]]
}

@test "the stream gives the state at once and on each change, and says when it is gone" {
    background curl -sN "$SITE/api/stream" >events
    eventually grep -q '"status":"idle"' events
    agent-web status --state booting
    eventually grep -q '"status":"booting"' events
    rm .agent-web/state.json
    wait "$PID"
    [[ $(grep ^event: events | paste -sd' ') == 'event: state event: state event: error' ]]
}

life() { answers 200 /api/state && holds ".[0].$1"; }

@test "an input is open, drafted, sent and then taken or withdrawn, and only its own round answers it" {
    agent-web choice --id q --option a=Apple --option b
    life 'choice_life.phase == "open"'
    stale=$(jq -c '{value: "a", round: .choice_life.round}' <<<"$output")
    agent-web choice --id q --option a=Apple --option b
    answers 409 /api/choice -d "$stale"
    click a
    answers 409 /api/choice -d '{"value":"b"}'
    life 'choice_life | .phase == "sent" and .answer == "Apple"'
    [[ $(agent-web wait --id q) == a ]]
    life 'choice_life | .phase == "taken" and .answer == "Apple"'
    run -1 agent-web wait --id q --timeout 0
    [[ $output == *"asks for nothing now"* ]]

    agent-web panel --id p --file p.html --wait-id note
    run -1 agent-web wait --id note --type choice --timeout 0
    [[ $output == *"but for the panel input 'note'"* ]]
    answers 200 /api/draft -d '{"input_id":"note","draft":{"text":"half"}}'
    life 'input_life | .phase == "drafted" and .draft.text == "half"'
    run -0 agent-web status --state running
    [[ $output != *half* ]]
    life 'input_life.phase == "withdrawn"'
    agent-web panel --id p --file p.html --wait-id note
    life 'input_life | .phase == "drafted" and .draft.text == "half"'
    answers 200 /api/panel-input -d '{"input_id":"note","text":"whole","draft":{"text":"whole"}}'
    answers 409 /api/panel-input -d '{"input_id":"note","text":"again","draft":{}}'
    answers 409 /api/draft -d '{"input_id":"note","draft":{}}'
    life 'input_life | .phase == "sent" and .answer == "whole"'
    [[ $(agent-web wait --id note) == whole ]]
    life 'input_life | .phase == "taken" and .draft.text == "whole"'

    # Of two waiters, the one that is left asks again.
    background agent-web wait --id note >one
    background agent-web wait --id note --type panel >two
    eventually life 'input_life | .phase == "open" and .draft == null'
    answer note first
    eventually grep -q first one two
    eventually life 'input_life.phase == "open"'
    answer note second
    eventually grep -q second one two
    [[ $(sort one two) == $'first\nsecond' ]]
}

@test "a question that release 0.1.0 left open can be answered" {
    agent-web choice --id q --option a
    jq 'del(.choice_life)' .agent-web/state.json >old
    mv old .agent-web/state.json
    life 'choice_life == {id: "q", phase: "open"}'
    click a
    [[ $(agent-web wait --id q) == a ]]
    life 'choice_life | .id == "q" and .phase == "taken"'
}

@test "a wait that is ended at any write has printed the answer, or has left it" {
    for signal in TERM KILL; do
        for step in 1 2 3 4; do
            agent-web choice --id q --option a >/dev/null
            click a
            ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e "inject=write:signal=$signal:when=$step" \
                agent-web wait --id q >got || true
            agent-web wait --id q --timeout 0 >>got || true
            [[ $(<got) == a || ($signal == KILL && $(<got) == $'a\na') ]]
        done
    done
}
