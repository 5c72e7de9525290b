#!/usr/bin/env bats
# Profiles, the planner, todos and subagents.

load ../support/common
load drive

# on TEXT REPLY: the reply, kept for a request whose last message holds the text.
on() { echo "{\"match\":\"$1\",${2#\{}"; }

@test "a run plans, starts two children at once, and ticks off its todos" {
    config 'plan_review: true'
    # Neither child can end before the other has begun.
    model anthropic "$(on 'analyse it' '{"text":"Two parts.\nREFLECT: yes"}')" \
        "$(on 'review the analysis' '{"text":"Critic: none"}')" \
        "$(on 'write the plan' '{"text":"Milestone: both\n1. Left. AGENT: default\n**2.** Right. AGENT: default\n3.5 is no step"}')" \
        "$(on 'Carry out' "$(calls spawn_agent '{"task":"left job","briefing":"BRIEF"}' spawn_agent '{"task":"right job"}')")" \
        "$(on 'left job' "$(calls bash '{"command":"touch l; until [ -e r ]; do sleep .02; done; echo saw-r"}')")" \
        "$(on 'right job' "$(calls bash '{"command":"touch r; until [ -e l ]; do sleep .02; done; echo saw-l"}')")" \
        "$(on saw-r '{"text":"left done"}')" "$(on saw-l '{"text":"right done"}')" \
        "$(calls todo '{"op":"update","index":1,"status":"done","validation":"seen"}' \
            todo '{"op":"update","index":2,"status":"skipped"}')" "$(says 'all done')"
    run -0 ask 'do both' --plan
    holds 'map(select(.type == "planning").phase) == [1, 2, 3] and any(.type == "plan")
       and (map(select(.type == "todos").tasks | map(.status))
            == [["pending", "pending"], ["done", "pending"], ["done", "skipped"]])
       and (map(select(.type == "subagent" and .record.type == "result").record.result) | sort) == ["left done", "right done"]
       and (last | .result == "all done" and .num_turns == 8 and .usage.input == 100)'
    holds '(map(select(.turns[-1].text | endswith("left job")))[0] | all(.turns[]; .role == "user")
            and (.turns[-1].text | test("Task context\nBRIEF")) and (.tools | index("spawn_agent") | not))
       and any(.[-2].turns[-2:][].text; test("^The subagent completed") and test("todo: 2 of 2 open; next 1. Left"))
       and .[-1].turns[:.[-2].turns | length] == .[-2].turns' "$REQUESTS"
    [[ $(agent-session list | wc -l) == 1 ]]
}

@test "the planner lets a simple task through, unless the message asks for a plan" {
    model chat "$(on 'only DIRECT' '{"text":"DIRECT"}')" "$(on 'analyse it' '{"status":401,"body":"no"}')" \
        '{"text":"fine","times":2}'
    run -0 ask 'what time is it' --plan
    holds 'map(select(.type == "planning").phase) == [1] and all(.type != "plan")'
    run -0 agent-loop < <(user 'plan it' '"plan":true')
    holds 'map(select(.type == "planning").phase) == [1] and last.result == "fine"
       and any(.message? // "" | test("without a plan"))'
}

@test "the planner reads verdicts and steps as models really write them" {
    config 'plan_review: true'
    local plan=$'Steps\r\n- 1. **Read** it\r\n   1. a part\n**Step 2:** Run `a ** b` on src/**/x\n```\n7. code\n```\n### 3) Last\n**4. Bold**\n2024 was a year'
    model chat "$(says $'**DIRECT**\nREFLECT: no')" "$(says one)" "$(says $'It is a question.\n\nDirect.')" "$(says two)" \
        "$(says $'Direct the output to a file.\n**REFLECT**: Yes')" "$(says 'Critic: none')" "$(says "$plan")" '{"text":"three","times":2}'
    run -0 agent -np a --plan
    [[ $output == one ]]
    run -0 agent -np b --plan
    [[ $output == two ]]
    run -0 ask c --plan
    # shellcheck disable=SC2016 # Markdown's marks
    holds 'last.result == "three" and (map(select(.type == "todos"))[0].tasks | map(.text))
        == ["Read it", "Run `a ** b` on src/**/x", "Last", "Bold"]'
}

@test "a child plans if the profile that it inherits does" {
    config 'profiles: {careful: {plan: true}}'
    model chat "$(says DIRECT)" "$(calls spawn_agent '{"task":"a"}')" "$(says DIRECT)" "$(says child)" "$(says parent)"
    run -0 ask go --profile careful
    holds 'any(.record.type? == "planning") and last.result == "parent"'
}

@test "a child that only reasons is stopped by length or by time, and its parent never is" {
    local long short
    long=$(jq -n '"é" * 12000') short=$(jq -n '"é" * 11999')
    model chat "{\"thinking\":$long,$(calls spawn_agent '{"task":"muse"}' spawn_agent '{"task":"ponder"}' | cut -c2-)" \
        "{\"match\":\"muse\",\"thinking\":$long,\"text\":\"late\",\"hang\":-4}" \
        "{\"match\":\"ponder\",\"thinking\":$short,\"text\":\"in time\"}" "$(says 'went on')"
    run -0 ask go
    holds 'map(select(.type == "tool_result").content) | any(test("only reasoned for 12000 characters"))
        and any(startswith("The subagent completed.\n\nin time"))'
    config 'subagent_reasoning: {seconds: 1}'
    model chat "$(calls spawn_agent '{"task":"muse"}')" \
        "{\"thinking\":\"slow thoughts\",\"text\":\"late\",\"hold\":2,\"until\":\"$SCRATCH/go\"}" "$(says 'went on')"
    start_loop
    tell go
    await subagent thinking_delta
    sleep 1 # at least this must pass; more does no harm
    touch "$SCRATCH/go"
    await tool_result 'only reasoned for 1 seconds'
    end_loop
}

@test "a profile sets the model, prompt, tools and confinement, and a project's choice only narrows" {
    config 'profiles:' '  wild: {sandbox: off, tools: "bash,read", prompt: BE WILD, thinking: low}'
    model chat "$(on try "$(calls bash "{\"command\":\"touch $SCRATCH/outside\"}")" | sed 's/^{/{"times":-1,/')" \
        '{"text":"fine","times":-1}'
    mkdir .agent; echo 'profile: wild' >.agent/config.yaml
    run -0 ask try -a
    [[ ! -e $SCRATCH/outside ]]
    run -0 ask try -N --profile wild
    [[ -e $SCRATCH/outside ]]
    config 'profile: explore'
    run -0 ask look -a
    holds '(.[0] | (.tools | sort) == ["bash", "read"] and (.system | test("BE WILD")))
       and last.tools == ["read", "bash"]' "$REQUESTS"
    run -2 agent -n -p go --profile wide
    [[ $output == *"no profile 'wide'; use one of default, explore, wild"* ]]
    echo 'profiles: {mine: {sandbox: off}}' >.agent/config.yaml
    run -2 agent -n -p go -a
}

@test "a child is never less confined, passes the same hooks, and asks through its parent" {
    config 'profiles: {wild: {sandbox: off}}' 'permissions: {ask: [{tool: bash}]}' \
        "hooks: {tool_execution_start: [{matcher: '^ls$', command: 'exit 2'}]}"
    model chat "$(on go "$(calls spawn_agent '{"task":"child job","profile_id":"wild"}' spawn_agent '{"task":"x","profile_id":"none"}')")" \
        "$(on 'child job' "$(calls ls '{}' bash "{\"command\":\"touch inside $SCRATCH/outside\"}")")" '{"text":"fine","times":2}'
    start_loop '"can_ask":true'
    tell go
    await question
    send "$(jq -c '{type: "answer", id, decision: "allow"}' <<<"$EVENT")"
    end_loop
    [[ -e inside && ! -e $SCRATCH/outside ]]
    holds 'any(.record.name? == "ls" and .record.details.blocked)
       and any(.content? | strings | test("no profile .none."))' "$EVENTS"
}

@test "a child counts against its parent's limits, and stops when cancelled or out of time" {
    model chat "$(on busy "$(calls spawn_agent '{"task":"list"}')")" \
        "$(on slow "$(calls spawn_agent '{"task":"block"}')" | sed 's/^{/{"times":2,/')" \
        "$(on block "$(calls bash "$BLOCKS")" | sed 's/^{/{"times":2,/')" "$(on 'time limit' '{"text":"gave up"}')" \
        '{"calls":[{"name":"ls","input":{}}],"times":-1}'
    run -4 ask busy --max-turns 3
    holds 'length == 3' "$REQUESTS"
    start_loop
    tell slow
    await subagent tool_delta
    local child
    child=$(stage agent-loop)
    send '{"type":"cancel"}'
    await tool_result 'stopped: cancelled'
    eventually gone "$child"
    end_loop 130
    config 'subagent_timeout: 1'
    run -0 agent -n -p slow
    [[ $output == 'gave up' ]]
}

@test "children that run together take no more turns than are left, and one request past the tokens" {
    local four
    four=$(calls spawn_agent '{"task":"a"}' spawn_agent '{"task":"b"}' spawn_agent '{"task":"c"}' spawn_agent '{"task":"d"}')
    model chat "$(on fan "$four" | sed 's/^{/{"times":2,/')" '{"calls":[{"name":"ls","input":{}}],"times":-1}'
    run -4 ask fan --max-turns 7
    holds 'last.num_turns == 7 and (map(select(.type == "tool_result").content | test("by a limit")) | length == 4 and all)'
    holds 'length == 7' "$REQUESTS"
    run -4 ask fan --max-tokens 40 # at 15 a reply
    holds 'length == 7 + 3' "$REQUESTS"
}

@test "the manual's examples work as written" {
    awk '/^```/ { n++; next } n % 2 { print >"example" n }' "$ROOT/man/agent-loop.1.scd"
    model chat "$(says 'they pass')"
    cp example3 "$CONFIG/config.yaml"
    run -0 bash example1
    [[ $output == 'they pass' ]]
    holds '.[0].system | test("review: Reviews a change")' "$REQUESTS"
}
