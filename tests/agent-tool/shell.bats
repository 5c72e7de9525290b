#!/usr/bin/env bats
# shellcheck disable=SC2016
load ../support/common
load calls

clean_up() { [[ -z ${SPILL-} ]] || rm -f "$SPILL"; }

spilled() { SPILL=$(jq -r .details.spill <<<"$output"); }

@test "a shell gets a command's whole output and its status; the model gets the status in words" {
    run -7 agent-tool bash command='echo out; echo err >&2; exit 7'
    [[ $output == $'out\nerr' ]]
    agent-tool bash command='seq 50000; seq 60000 >&2; printf "\\377" >&2' >out 2>errors
    cmp out <(seq 50000)
    cmp errors <(seq 60000; printf '\377')
    agent-tool bash command='seq 100000; cat /bin/sh' | cmp - <(seq 100000; cat /bin/sh)
    use bash '{command: "printf hi; exit 7"}'
    holds '.[0] | .is_error and .content == "hi\n[exit code 7]" and .details.exit_code == 7'
}

@test "a call returns when its shell does, and lists the jobs, which go on and may print" {
    mkfifo go
    stage
    call bash '{command: "sleep 300 & echo $! >pid; (read <go; seq 100000 && touch printed) & echo hi"}' | tell
    await '.type == "tool_result"'
    sent ".[-1].content | startswith(\"hi\n\") and test(\"still running: $(<pid) \")"
    echo >go
    eventually test -e printed
    eventually grep -qx 100000 "$(jq -r '.content | strings | scan("goes to (.*)]")[0]' "$SCRATCH/out")"
    run ! gone "$(<pid)"
    exec 7>&-
    wait "$PID"
    gone "$(<pid)"
}

@test "a command has no input and no terminal" {
    run -0 "$ROOT/tests/support/converse" -- agent-tool bash command='cat /dev/stdin; echo "cat $?"; : </dev/tty || echo none'
    [[ $output == "cat 0"*none ]]
}

@test "cancel stops a blocked command with its children, and answers the calls that wait" {
    mkfifo silent
    stage
    { call bash '{command: "trap \"\" TERM; sleep 300 & echo $! >pid; echo begun; cat silent"}'
      call write '{path: "never", content: ""}'; } | tell
    await '.type == "tool_delta" and .id == "bash" and .text == "begun\n"'
    echo '{"type":"cancel"}' | tell
    await '.type == "tool_result" and .id == "bash"'
    call ls '{}' | tell
    await '.type == "tool_result" and .id == "ls"'
    sent 'map(select(.type == "tool_result")) | map(.is_error) == [true, true, false]'
    [[ ! -e never ]]
    eventually gone "$(<pid)"
}

@test "a timeout ends the command's group" {
    run -124 agent-tool bash command='sleep 300 & wait' timeout=1
    [[ $output == *"stopped after 1 s; give a longer timeout"* ]]
}

@test "a one-shot command that is stopped can tidy up" {
    background agent-tool bash command='trap ": >tidied" TERM; sleep 300 & : >begun; wait'
    eventually test -e begun
    kill -TERM "$PID"
    local status=0
    wait "$PID" || status=$?
    [[ $status == 143 && -e tidied ]]
}

@test "descendants end with agent-tool, even when it is killed" {
    stage
    call bash '{command: "setsid sleep 300 & echo $! >pid; echo begun; sleep 300"}' | tell
    await '.type == "tool_delta"'
    kill -KILL "$PID"
    eventually gone "$(<pid)"
}

@test "long output keeps its ends, and the model can read the rest from a private file" {
    use bash '{command: "seq 100000"}'
    spilled
    [[ $CONTENT == $'1\n2\n'*"of 588895 bytes left out"*$'\n100000\n[the whole output is in '"$SPILL]" ]]
    [[ $(wc -l <<<"$CONTENT") -le 2000 && $(stat -c %a "$SPILL" "${SPILL%/*}") == $'600\n700' ]]
    seq 100000 | cmp - "$SPILL"
    use read "{path: \"$SPILL\", offset: 50000, limit: 1}"
    [[ $CONTENT == 50000* ]]
}

@test "a new spill file clears away the old ones" {
    export TMPDIR=$WORK
    mkdir -m 700 "agent-output-$UID"; cd "agent-output-$UID"
    truncate -s 600M 1-crowded; touch -d '2 days ago' 2-stale; touch 3-fresh
    cd "$WORK"
    use bash '{command: "seq 3000"}'
    spilled
    [[ $(ls "agent-output-$UID") == $(printf '%s\n' 3-fresh "${SPILL##*/}" | sort) ]]
}

@test "a flood is capped in the result, the deltas and the spill file, in the background too" {
    stage
    call bash '{command: "yes 😀 | tr -d \"\\n\" | head -c 40000000; echo; yes &"}' | tell
    await '.type == "tool_result"'
    output=$(tail -1 "$SCRATCH/out")
    spilled
    [[ $(stat -c %s "$SPILL") == 33554432 ]]
    holds '.[0].content | utf8bytelength <= 51200 and test("first 33554432 bytes") and (test("\ufffd") | not)'
    sent 'map(select(.type == "tool_delta").text) | all(utf8bytelength <= 8192 and (test("\ufffd") | not))'
}

@test "a character split between reads is rejoined, and binary output is described" {
    mkfifo go
    picture dot.png
    stage
    call bash '{command: "printf \"a\\xf0\\x9f\"; read <go; printf \"\\x98\\x80\""}' | tell
    await '.type == "tool_delta"'
    echo >go
    await '.type == "tool_result"'
    sent '.[-1].content == "a😀" and (map(select(.type == "tool_delta").text) | add == "a😀")'
    use bash '{command: "cat dot.png"}'
    spilled
    [[ $CONTENT == *"bytes of binary output, starting with 89 50 4e 47"* ]]
    cmp dot.png "$SPILL"
}

@test "a private call leaves no deltas and no spill file, and a note opens the result" {
    stage
    call bash '{command: "seq 100000"}' '{private: true, note: "Rewritten."}' | tell
    await '.type == "tool_result"'
    sent 'all(.type != "tool_delta") and any(.type == "tool_start")'
    sent '.[-1] | .details.spill == null and .input.command == "seq 100000" and (.content | startswith("Rewritten.\n1\n"))'
}

@test "a runner that is killed fails its call and is replaced" {
    output=$({ call bash '{command: "kill -KILL $PPID"}' && call bash '{command: "echo next"}'; } | agent-tool --sandbox off)
    holds '(.[0].content | test("outcome is unknown")) and .[1].content == "next\n"'
}
