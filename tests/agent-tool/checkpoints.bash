#!/usr/bin/env bash
# What the tests of the journal and of the scan share.
# shellcheck disable=SC2153 # coproc sets TOOL_PID

# checkpoints "ACTION RUN [keep]" | '$COMMAND' | '!COMMAND'...: one tool stage serves those actions,
# and runs each $COMMAND as a tool. We run each !COMMAND, which must succeed. The stage's answers and
# results are left in the file $ANSWERS.
checkpoints() {
    local word line action run keep
    ANSWERS=$SCRATCH/answers
    : >"$ANSWERS"
    coproc TOOL { exec ${WRAPPER-} agent-tool 3>&-; }
    local pid=$TOOL_PID to=${TOOL[1]} from=${TOOL[0]}
    echo "{\"type\":\"configure\",\"workspace\":\"$PWD\",\"session_id\":\"s\",\"deltas\":false}" >&"$to"
    for word; do
        if [[ $word == '!'* ]]; then
            eval "${word#!}" || { echo "failed: $word" && cat "$ANSWERS" && return 1; }
            continue
        fi
        if [[ $word == '$'* ]]; then
            jq -nc --arg command "${word#$}" '{type: "tool_call", id: "c", name: "bash", input: {$command, timeout: 1200}}'
        else
            read -r action run keep <<<"$word"
            echo "{\"type\":\"checkpoint\",\"action\":\"$action\",\"run\":\"$run\",\"apply\":true${keep:+,\"keep\":true}}"
        fi >&"$to"
        while read -r line <&"$from" && [[ ! $line =~ ^\{\"type\":\"(checkpointed|tool_result)\" ]]; do :; done
        echo "$line" >>"$ANSWERS"
    done
    exec {to}>&-
    wait "$pid"
}
