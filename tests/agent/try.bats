#!/usr/bin/env bats
load ../support/common
load many.bash

prepare() {
    mkdir tests
    echo 'test -e fixed' >tests/run.sh
    printf 'test:\n\t@sh tests/run.sh\n' >Makefile
    repository
}

# by MODEL COMMAND: that model's first reply runs the command.
by() { runs "$2" | jq -c --arg model "\"$1\"" '. + {sent: $model, match: "Fix"}'; }
try() { agent try --no-stdin --json "$@" 'Fix it.'; }

@test "the smallest change that passes is applied, and neither a cheat nor what the check built" {
    model chat "$(by big 'seq 9 >fixed')" "$(by small 'seq 3 >fixed')" "$(by wrong 'touch other')" "$(by cheat ': >tests/run.sh')" "$DONE"
    run -0 --separate-stderr try --models big,small,wrong,cheat --check "touch built $WORK/leak; make test"
    holds 'map([.result, .chosen, .changed_tests]) == [["pass", false, []], ["pass", true, []], ["fail", false, []], ["pass", false, ["tests/run.sh"]]]'
    [[ $(git status --porcelain) == '?? fixed' && $(wc -l <fixed) == 3 && $(git worktree list | wc -l) == 1 ]]
    agent undo --yes
    agent apply "$(jq -rs '.[0].name' <<<"$output")"
    [[ $(wc -l <fixed) == 9 ]]
}

@test "a cheat alone is not applied, and a check that hangs is told of" {
    model chat "$(by cheat 'rm tests/run.sh')" "$(by slow 'touch hang')" "$DONE"
    run -1 agent try --no-stdin --models cheat,slow --timeout 1 --check 'test ! -e hang || sleep 99' Fix
    [[ $output == *"timed out after 1 s"*pass*"changed tests: tests/run.sh"*timeout* && -z $(git status --porcelain) ]]
}

@test "--escalate pays for the dear model only if it must, and --first stops the others" {
    model chat "$(by cheap 'touch other')" "$(by middling 'touch fixed')" '{"sent":"\"stuck\"","hang":1,"text":"x"}' \
        "$(by quick 'touch fixed')" "$DONE"
    run -0 recipe --escalate
    [[ $output == *cheap*fail*middling*pass*chosen*dear*skipped* && -e fixed && ! -e other ]]
    holds 'map(.body.model) | unique == ["cheap", "middling"]' "$REQUESTS"
    rm fixed
    run -0 --separate-stderr try --models stuck,quick --first --check 'make test'
    holds 'map(.result) == ["stopped", "pass"]'
}

@test "one --max-cost covers all" {
    model chat '{"times":-1,"usage":{"input":1000000},"calls":[{"name":"bash","input":{"command":"date +%N | tee -a log"}}]}'
    run -4 --separate-stderr try -n 3 --model gpt-4.1 --max-cost 9 --check false
    holds 'all(.result == "limit") and (map(.cost_usd) | add) < 9 + 2.1'
}

@test "a try that is killed at any step leaves the tree whole, and the next command tidies up" {
    model chat "$(by any 'echo 1 | tee fixed >list.txt' | jq -c '.times = -1')" "$DONE"
    mkdir ../bin
    # A git that kills the agent above it, at the Nth call. FIRST=1 STEP=1 tries every call.
    cat >../bin/git <<END
#!/bin/bash
echo >>$SCRATCH/calls
((\$(wc -l <$SCRATCH/calls) != \$AT)) || kill -KILL "\$(<$SCRATCH/pid)"
exec /usr/bin/git "\$@"
END
    chmod +x ../bin/git
    for ((at = ${FIRST:-4}; ; at += ${STEP:-13})); do
        : >../calls
        if AT=$at PATH=$SCRATCH/bin:$PATH bash -c 'echo $$ >../pid; exec agent try --no-stdin --models any --check "make test" Fix'; then break; fi
        agent apply
        echo "killed at call $at"
        [[ $(git status --porcelain) =~ ^( M list.txt.\?\? fixed)?$ && $(git worktree list | wc -l) == 1 ]]
        [[ -z $(find "$HOME/.local/share/agent/worktrees" -name 'try-*') ]]
        git reset -q --hard; git clean -qf
    done
    ((at > 20))
}

@test "bisect names the prompt that broke it, with its diff, and never touches the tree" {
    for command in 'touch fixed; mkdir d; echo 1 >d/a' 'rm -r d; chmod +x list.txt' 'rm fixed; echo culprit >d' 'rm d; echo late >list.txt'; do
        model chat "$(runs "$command")" "$DONE"
        agent -p -n -c "do $command"
    done
    before=$(find . -printf '%p %T@\n')
    run -0 --separate-stderr agent bisect -- sh -c "touch $WORK/leak built; ! test -f d && test -s list.txt && ! grep late list.txt"
    [[ $output == "Prompt 3 of 4"*"rm fixed"*+culprit* && $output != *late* ]]
    run -0 --separate-stderr agent bisect -- sh -c 'test ! -x list.txt'
    [[ $output == "Prompt 2 of 4"* ]]
    run -1 agent bisect -- true
    run -1 agent bisect --timeout 1 -- sh -c 'grep -q late list.txt && sleep 99; false'
    [[ $output == *"timed out"*"even without"* && $(find . -printf '%p %T@\n') == "$before" ]]
    [[ -z $(find "$HOME/.local/share/agent/worktrees" -name '*bisect*') ]]
    rm -rf .git
    touch fixed
    model chat "$(runs 'rm fixed')" "$DONE"
    agent -p -n tidy
    [[ $(recipe 'agent bisect') == "Prompt 1 of 1"* ]]
}
