#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load ../agent-tool/calls
load term

# types INPUT: one terminal call through the stage. Sets output and CONTENT.
types() {
    CALLS=$((${CALLS-0} + 1))
    call "${2:-terminal}" "$1" "{id: \"c$CALLS\"}" | tell
    await ".type == \"tool_result\" and .id == \"c$CALLS\""
    output=$(jq -c "select(.type == \"tool_result\" and .id == \"c$CALLS\")" "$SCRATCH/out")
    CONTENT=$(jq -r .content <<<"$output")
    echo "$CONTENT"
}

@test "the model runs commands and a REPL, gets only what is new, and the service starts only then" {
    stage '{session_id: "s1"}'
    types '{command: "true"}' bash
    types '{}'
    [[ $CONTENT == *"no terminal 'main'; give a command"* && ! -e $STATE/agent-term.sock ]]

    types '{command: "x=hi!there; printf \"a\\rb\\n\"", timeout: 30}'
    [[ $CONTENT == *"agent-term attach "*$'\nb\n[exit code 0]' ]]
    types '{command: "echo $x; (exit 3)", timeout: 30}'
    [[ $CONTENT == $'$ echo $x; (exit 3)\nhi!there\n[exit code 3]' ]]
    failed
    types '{command: "touch ../outside", timeout: 30}'
    [[ $CONTENT == *"--allow-write"* || $CONTENT == *allow_write* ]]

    types '{name: "py", command: "python3 -q", wait: ">>>"}'
    types '{name: "py", command: "6 * 7", timeout: 30}'
    [[ $CONTENT == $'>>> 6 * 7\n42\n>>>\n[waiting for input]' ]]
    types '{name: "py", keys: "Hyper"}'
    [[ $CONTENT == *"no key is called 'Hyper'"* ]]
    types '{name: "py", kill: true}'
    types '{name: "py"}'
    [[ $CONTENT == *"or name one of: main" ]]

    types '{command: "exit 4", timeout: 30}'
    [[ $CONTENT == *$'[the shell has ended]\n[exit code 4]' ]]
    types '{command: "vi new", wait: "^~"}'
    [[ $CONTENT == *$'\n~'*"[a full-screen program is running]" ]]
}

@test "a server in a terminal is reached by bash and by the user, outlives a reload, and dies with the session" {
    echo hello >page
    stage '{session_id: "s1"}'
    types '{command: "echo $$ >shell; python3 -um http.server -b 127.0.0.1 0", wait: "port \\d+"}'
    [[ $CONTENT == *"[still running]" ]]
    port=$(grep -oP 'port \K\d+' <<<"$CONTENT") service=$(service_pid)
    [[ $(curl -s "127.0.0.1:$port/page") == hello ]]
    jq -nc --arg workspace "$WORK" '{type: "configure", version: 1, $workspace, session_id: "s1"}' | tell
    types "{command: \"curl -s 127.0.0.1:$port/page?again\"}" bash
    [[ $CONTENT == hello ]]
    types '{wait: "GET /page.again"}'
    [[ $CONTENT != *http.server* ]]
    worked

    call terminal '{wait: "never"}' '{id: "slow"}' | tell
    await '.type == "tool_start" and .id == "slow"'
    echo '{"type":"cancel"}' | tell
    await '.type == "tool_result" and .id == "slow"'
    [[ $(curl -s "127.0.0.1:$port/page") == hello ]]

    kill -KILL "$PID"
    eventually gone "$(<shell)"
    eventually gone "$service"
    run -7 curl -s "127.0.0.1:$port/page"
}

@test "the user can type a password into the model's terminal, and the model cannot reach the user's" {
    id=$(agent-term new -n mine --sandbox off)
    run -1 agent-term new --user session:s1
    stage '{session_id: "s1"}'
    for name in mine "$id" "${id:0:8}"; do
        types "{name: \"$name\", keys: \"x\"}"
        [[ $CONTENT == *"there is no terminal"* ]]
    done
    types '{command: "agent-term send mine x", timeout: 30}'
    failed

    types '{command: "read -rsp \"Password: \" word; echo got ${#word}", timeout: 30}'
    [[ $CONTENT == *$'Password:\n[waiting for input]' ]]
    [[ $(agent-term list --user session:s1) == *" main "* ]]
    agent-term send main hunter2
    types '{timeout: 30}'
    [[ $CONTENT == *"got 7"* && $CONTENT$(agent-term list --json) != *hunter2* ]]
}

@test "a terminal takes no input under another sandbox, and ends when the session changes" {
    again() { jq -nc --arg workspace "$WORK" "{type: \"configure\", version: 1, \$workspace} + $1" | tell; }
    stage '{session_id: "s1"}'
    types '{command: "echo $$ >shell; seq 11000", timeout: 30}'
    [[ $CONTENT == *"no longer held"* ]]
    types '{command: "touch typed", wait: "("}'
    [[ $CONTENT == *"not a regular expression"* ]]
    again '{session_id: "s1", settings: {sandbox: "read-only"}}'
    types '{command: "touch typed", timeout: 30}'
    [[ $CONTENT == *"the sandbox has changed"* ]]
    again '{session_id: "s1"}'
    types '{command: "test ! -e typed", timeout: 30}'
    worked
    again '{session_id: "s2"}'
    eventually gone "$(<shell)"
}

@test "a terminal has the grants that are stored when it starts" {
    mkdir ../granted
    stage '{can_ask: true}'
    call bash '{command: "true", allow_write: "../granted"}' | tell
    await '.type == "question"'
    jq -c 'select(.type == "question") | {type: "answer", id, decision: "allow", always: true}' "$SCRATCH/out" | tell
    await '.type == "tool_result"'
    types '{command: "touch ../granted/model", timeout: 30}'
    worked
    agent-term new -n before
    enter before 'touch ../granted/user'
    rm -r "$STATE/grants"
    agent-term new -n after
    run -1 enter after 'touch ../granted/late'
}

@test "hooks and rules for bash hold for a terminal, and only typing needs approval" {
    config 'hooks: {tool_execution_start: [{matcher: ^bash$, when: ".arguments.command | test(\"push\")", command: "exit 2"}]}' \
        'permissions: {deny: [{tool: bash, when: ".arguments.command | test(\"rm \")"}]}'
    judge() { output=$(call terminal "$1" | agent-hook "${@:2}") && jq -r .type <<<"$output"; }
    [[ $(judge '{command: "git push"}') == tool_result && $(judge '{cmd: "rm x"}') == tool_result ]]
    [[ $(judge '{command: "ls"}') == tool_call && $(judge '{keys: "C-c", command: null}') == tool_call ]]
    [[ $(judge '{command: "ls"}' --permission-mode ask) == tool_result ]]
    [[ $(judge '{keys: "Up Enter"}' --permission-mode ask) == tool_result ]]
    [[ $(judge '{wait: "done"}' --permission-mode ask) == tool_call ]]
}

@test "what the shell runs is the command that guards saw, however keys are used" {
    stage '{}'
    types '{command: "touch first", timeout: 30}'
    rm first
    for input in '{keys: "t o u c h Space x Enter"}' '{command: "touc", keys: "h Space x Enter"}' \
        '{command: "touc", keys: " "}' '{command: "touc", keys: "C-e"}' '{keys: "t"}' '{keys: "Up Enter"}' \
        '{command: "touxch x", keys: "Left Left Left Left Backspace Enter"}' '{command: "toux\u007fch x\n"}' \
        '{command: "touch x", keys: "Enter Up Enter"}' '{command: "touc", keys: "C-d"}'; do
        types "$input"
        [[ $CONTENT == "nothing was typed: "* ]]
    done

    types '{command: "echo open\necho \"", wait: "^open"}'
    eventually shows main '^>'
    types '{keys: "Up"}'
    failed
    types '{keys: "C-c", timeout: 30}'

    # Typed ahead, it would be the shell's too.
    mkfifo gate
    types '{command: "echo waiting; cat gate", wait: "^waiting"}'
    types '{command: "touc", keys: "C-d"}'
    failed
    types '{keys: "C-c", timeout: 30}'
    [[ $CONTENT == *"[exit code 130]" ]]

    # A program that reads keys gets them, and what it leaves is no part of the next command.
    types '{command: "read -rsn1 -p Key: key; echo got $key", wait: "^Key:"}'
    types '{keys: "q", timeout: 30}'
    [[ $CONTENT == *"got q"* ]]
    types '{command: "stty -icanon; echo raw; cat gate; stty icanon", wait: "^raw"}'
    types '{command: "touc", keys: " ", wait: "touc", timeout: 1}'
    : >gate
    types '{timeout: 30}'
    types '{command: "h x", timeout: 30}'
    [[ $CONTENT == *"h: command not found"* && $(ls) == gate ]]
}

@test "a terminal asks for a folder as it starts, and no other terminal gets it" {
    mkdir ../granted
    stage '{can_ask: true}'
    types '{name: "plain", command: "true", allow_write: ["."], timeout: 30}'
    asking() {
        call terminal "{name: \"$1\", command: \"touch ../granted/$1\", allow_write: \"../granted\", timeout: 30}" "{id: \"$1\"}" | tell
        await ".type == \"question\" and .call_id == \"$1\" and (.title | test(\"this terminal write\"))"
        jq -c "select(.call_id == \"$1\") | {type: \"answer\", id, decision: \"allow\"}" "$SCRATCH/out" | tell
        await ".type == \"tool_result\" and .id == \"$1\""
    }
    asking wide
    asking plain
    holds 'any(.id == "plain" and (.content | strings | test("keeps the grants")))' "$SCRATCH/out"
    types '{name: "wide", command: "touch ../granted/again", timeout: 30}'
    types '{name: "other", command: "touch ../granted/other", timeout: 30}'
    [[ $(echo ../granted/*) == "../granted/again ../granted/wide" ]]
}

@test "a git hook that is planted from any terminal is refused" {
    git init -q
    plant='echo true >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit'
    use terminal "{command: \"$plant\", timeout: 30}"
    [[ $CONTENT == *refused*pre-commit* && ! -e .git/hooks/pre-commit ]]
    agent-term new -n t
    run -1 enter t "$plant"
    [[ $(agent-term read t) == *refused* && ! -e .git/hooks/pre-commit ]]

    # From one that comes and goes beside a sleeping shell, and then beside one that has ended.
    for last in true exit; do
        enter t true; enter t "$last"
        agent-term new -n "brief-$last" "sleep 0.3; exit"; agent-term wait "brief-$last"
        agent-term new -n "after-$last" "$plant; exit"; run -1 agent-term wait "after-$last"
        [[ ! -e .git/hooks/pre-commit ]]
    done
}

@test "a whole run uses a terminal, and leaves nothing behind" {
    model chat "$(calls terminal '{"command":"echo $$ >shell; tty; cat","wait":"^/dev/pts"}')" "$(says finished)"
    [[ $(agent -p -n go) == finished ]]
    grep -q 'still running' "$REQUESTS"
    eventually gone "$(<shell)"
    eventually test ! -e "$STATE/agent-term.sock"
}

@test "a read-only subagent cannot type into its parent's terminal, which outlasts it" {
    config 'profiles: {reader: {sandbox: read-only}}'
    model chat "$(calls terminal '{"command":"x=kept","timeout":30}')" \
        "$(calls spawn_agent '{"task":"try","profile_id":"reader"}')" \
        "$(calls terminal '{"command":"touch made","timeout":30}')" "$(says refused)" \
        "$(calls terminal '{"command":"echo was-$x","timeout":30}')" "$(says over)"
    run -0 agent -np go --output ndjson
    [[ ! -e made ]]
    holds 'any(.record.name? == "terminal" and .record.is_error) and any(.content? | strings | test("was-kept"))'
}
