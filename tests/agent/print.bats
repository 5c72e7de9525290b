#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load ../support/common

prepare() { config 'retry_delay: 0' && exec </dev/null; }

converse() { "$ROOT/tests/support/converse" "$@"; }
asked() { [[ -s $REQUESTS ]]; }
prompts() { tail -n1 "$REQUESTS" | jq -c '[.turns[] | select(.role == "user").text]'; }

# shellcheck disable=SC2016 # the project under repair is itself shell
fixes_a_failing_test() {
    echo 'add() { echo $(($1 - $2)); }' >add.sh
    echo '. ./add.sh; [ "$(add 2 3)" = 5 ] && echo green || { echo red; exit 1; }' >test.sh
    model "$1" "$(calls bash '{"command":"sh test.sh"}' read '{"path":"add.sh"}')" \
        "$(calls edit '{"path":"add.sh","old_text":" - ","new_text":" + "}' \
            bash '{"command":"echo x >../outside; sh test.sh"}')" \
        "$(says 'It subtracted.')" "$(says 'One character.')"
    run -0 --separate-stderr agent -p 'make the test pass'
    [[ $output == 'It subtracted.' && $stderr == '' && $(sh test.sh) == green && ! -e ../outside ]]
    run -0 agent -c -p 'how big was the fix?'
    [[ $output == 'One character.' && $(prompts) == '["make the test pass","how big was the fix?"]' ]]
    holds '.[-1].turns | map(select(.role == "result")) | length == 4
        and (.[0].text | test("red")) and (.[3].text | test("green"))' "$REQUESTS"
}

@test "a model on the Messages wire fixes a failing test through confined tools, and goes on" {
    fixes_a_failing_test anthropic
}

@test "so does a model on the Chat wire" { fixes_a_failing_test chat; }

@test "so does a model on the Responses wire" { fixes_a_failing_test responses; }

@test "as a filter it prints only the last answer, once, with no control bytes" {
    model chat '{"text":"thinking aloud","calls":[{"name":"ls","input":{}}]}' \
        '{"text":"half of it","cut":2}' "$(says $'\e[31mred\e[0m\a\n\tsecond')"
    echo secret >notes
    printf '\xef\xbb\xbf/help @notes\n' | agent fix this >answer 2>errors
    printf 'red\n\tsecond\n' | cmp - answer
    [[ $(prompts) == '["fix this\n\n/help @notes\n"]' && $(<errors) == 'agent: retrying: '* ]]
}

@test "a filter keeps CRLF and form feeds, which are a file's own" {
    model chat '{"text":"a\r\n\f\r\nb\rc\u001b[1m\r\n","times":2}'
    agent -n -p go | cmp - <(printf 'a\r\n\f\r\nbc\r\n')
    agent-stream -n --text go | cmp - <(printf 'a\r\n\f\r\nbc\r\n')
}

@test "that no model is set is said once" {
    run -2 agent -n -p go
    [[ $output == "agent: no model is set; run 'agent init', or give --model" ]]
}

@test "json is the result alone, and ndjson every event with the result last" {
    model anthropic '{"text":"hello","times":-1}'
    run -0 agent -p --output json <<<'only stdin'
    holds 'length == 1 and (.[0] | .type == "result" and .result == "hello" and .usage.output == 5)'
    [[ $(prompts) == '["only stdin\n"]' ]]
    run -0 agent -p --output ndjson config
    holds '.[-1].type == "result" and (map(select(.type == "text_delta").text) | add) == "hello"'
    run -1 --separate-stderr agent -p --output json --session missing hi
    holds 'length == 1 and .[0].is_error and .[0].status == 1'
    [[ $stderr == *missing* ]]
}

@test "failures go to stderr once, with the status of their kind" {
    model chat '{"status":401,"body":{"error":{"message":"bad key"}}}' \
        '{"status":404,"body":{"error":{"message":"no such model"}}}' \
        '{"status":503,"headers":{"retry-after":"0"},"body":"busy"}' "$(says fine)" "$(calls ls '{}')"
    run -1 --separate-stderr agent -p hi
    [[ $output == '' && $stderr == *'bad key'* && $stderr != *$'\n'* ]]
    run -1 --separate-stderr agent -p hi
    [[ $output == '' && $stderr == *'no such model'* ]]
    run -0 --separate-stderr agent -p hi
    [[ $output == fine && $stderr == *retrying* ]]
    run -4 agent -p --max-turns 1 hi

    run -2 agent -p --modle x hi
    run -2 agent -p
    run -2 agent -p -c --fork a hi
    run -2 agent -p --session ../up hi
    run -2 agent -p hi <"$BIN/agent"
    echo 'modle: x' >"$CONFIG/config.yaml"
    run -2 agent -p hi
    [[ $output == "agent: $CONFIG/config.yaml:1: unknown key 'modle'"* && $output != *$'\n'* ]]
}

@test "sessions are created, resumed, forked and named" {
    model chat '{"text":"ok","times":-1}'
    agent -p --session-id first --name 'My work' one
    agent -p --session-id first two
    agent -p --fork first --session-id copy three
    [[ $(prompts) == '["one","two","three"]' ]]
    agent -p --resume first four
    [[ $(prompts) == '["one","two","four"]' && $(agent-session list) == *'My work'* ]]
    config 'resume: last'
    agent -p five
    [[ $(prompts) == '["five"]' ]]
}

@test "stdin that never closes gets a hint, and -n skips it" {
    model chat '{"text":"ok","times":-1}'
    mkfifo in errors; exec 5<>in
    [[ $(agent -p -n hi <in) == ok ]]
    agent -p hi <in >answer 2>errors 3>&- 5>&- &
    read -r hint <errors
    [[ $hint == *'use -n'* ]]
    echo late >&5; exec 5>&-
    wait $!
    [[ $(<answer) == ok && $(prompts) == '["hi\n\nlate\n"]' ]]
}

@test "a terminal sees text as it streams, a line for each tool, and how to resume" {
    model chat '{"text":"Looking.","calls":[{"name":"bash","input":{"command":"exit 3 # \u001b[2J\n:"}}]}' \
        '{"text":"\u001b]0;title\u0007first half, other half","pieces":4,"hold":4,"until":"'"$WORK"'/go"}'
    # What is typed reaches head, not the agent, and only once the first half is on the screen.
    TERM=dumb run -0 converse first $'\n' -- bash -c 'head -n1 </dev/tty >typed && touch go & agent -p --session-id s hi'
    [[ $output == $'agent: starting the new session s\nLooking.\n  bash exit 3 #  ...\n    bash failed: exit status 3\nfirst'* ]]
    [[ $output == *$'half\nResume with: agent --session s' && $output != *$'\e'* ]]
}

@test "a terminal sees that a silent run is alive, until there is something to show" {
    model chat '{"text":"done","hold":1,"until":"'"$WORK"'/go"}'
    TERM=xterm run -0 converse ' s' $'\n' -- bash -c 'head -n1 </dev/tty >typed && touch go & agent -p hi'
    [[ $output == *'  | '*$' s\e[K'*$'\e[Kdone\nResume with'* ]]
}

long_job() { calls bash '{"command":"sleep 300 & echo $! >job.new; mv job.new job; wait"}'; }

@test "Ctrl+C ends the tools, gives status 130 and leaves a session that goes on" {
    model anthropic "$(long_job)" "$(says again)"
    background agent -p --output json hi >result
    eventually test -e job
    kill -INT "$PID"
    wait "$PID" || status=$?
    [[ $status == 130 ]]; eventually gone "$(<job)"
    holds '.[0].subtype == "cancelled"' result
    [[ $(agent -c -p more) == again ]]
}

@test "nothing outlives a wrapper that is killed, and a supervisor that is killed is reported" {
    model chat "$(long_job)" '{"hang":1}'
    background agent -p hi
    eventually test -e job
    kill -KILL "$PID"
    eventually gone "$(<job)"

    : >"$REQUESTS"; background agent -p hi 2>errors
    eventually asked
    kill -KILL "$(pgrep -P "$PID")"
    wait "$PID" || status=$?
    [[ $status == 1 && $(<errors) == *'agent-loop ended with status 137'* ]]
}

@test "a reader that leaves stops the run quietly, even while the model is silent" {
    model responses '{"text":"never ends","hang":1}' "$(says again)"
    agent -p --output ndjson hi 2>errors | { head -n1 >first && eventually asked; }
    [[ ${PIPESTATUS[0]} == 141 && ! -s errors ]]; holds 'length == 1' first
    [[ $(agent -c -p more) == again ]]
    model chat "$(says lost)"
    run -1 bash -c 'agent -p hi >/dev/full'
    [[ $output == *'No space left'* ]]
}

@test "an untrusted project gives one warning and runs nothing; -a runs its hooks" {
    model chat '{"text":"ok","times":-1}'
    mkdir .agent; echo 'hooks: {input: {command: touch ran}}' >.agent/config.yaml
    echo 'Speak like a pirate.' >.agent/APPEND_SYSTEM.md
    run -0 --separate-stderr agent -p hi
    [[ ! -e ran && $stderr == *'not trusted'* && $stderr != *$'\n'* && $(<"$REQUESTS") != *pirate* ]]
    run -0 agent -p -a hi
    [[ -e ran && $output == ok && $(<"$REQUESTS") == *pirate* ]]
}

@test "twenty agents start at once, and write no config" {
    model chat '{"text":"ok","times":-1}'
    config 'model: scripted'; before=$(stat -c %i.%y "$CONFIG" "$CONFIG"/*)
    seq 20 | xargs -P20 -n1 agent -p -n >answers
    [[ $(grep -cx ok answers) == 20 && $(stat -c %i.%y "$CONFIG" "$CONFIG"/*) == "$before" ]]
}

@test "agent send speaks into a running session" {
    model chat '{"calls":[{"name":"ls","input":{}}],"hold":1,"until":"'"$WORK"'/go"}' "$(says heard)"
    run -1 agent send live hello
    [[ $output == *"'live' is not running"* ]]
    background agent -p --session-id live start >answer
    eventually asked
    echo 'error: @line' | agent send li see this
    touch go; wait "$PID"
    [[ $(<answer) == heard && $(prompts) == '["start","see this\n\nerror: @line\n"]' ]]
}

@test "the examples in agent(1) run" {
    model chat '{"text":"ok","times":-1}'
    git init -q
    run -0 example man/agent.1.scd
    [[ $output == $'ok\nok\nok' && $(<review.md) == ok ]]
}

@test "no other stage holds agent-stream's pipes, and it gives way to the user's" {
    cat >../spy <<'END'; chmod +x ../spy
#!/bin/bash
pgrep -P $PPID -x agent-stream >~/streams
readlink "/proc/$(<~/streams)"/fd/{0,1} >~/pipes
{ readlink /proc/self/fd/*; env; } >~/held
exec "$@"
END
    model chat "$(says one)" "$(says two)"
    config "stages: {tool: [$SCRATCH/spy, agent-tool]}"
    run -0 agent -p -n hi
    [[ $output == one && $(wc -l <~/streams) == 1 ]]
    gone "$(<~/streams)"
    grep -q pipe: ~/pipes; grep -q pipe: ~/held
    run ! grep -F -f ~/pipes ~/held

    echo "stages: {stream: [$SCRATCH/spy, agent-stream]}" >"$CONFIG/config.yaml"
    run -0 agent -p -n hi
    [[ $output == two && ! -s ~/streams ]]
}

@test "a program that is missing is named" {
    model chat
    copy_programs .. agent
    PATH=/usr/bin:/bin run -1 ../bin/agent -p -n hi
    [[ $output == *"cannot start 'agent-loop'"* ]]
    copy_programs .. agent-{loop,session,tool}
    PATH=/usr/bin:/bin run -1 ../bin/agent -p -n hi
    [[ $output == *"cannot start 'agent-stream'"* ]]
}
