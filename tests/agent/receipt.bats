#!/usr/bin/env bats
load ../support/common
load many.bash

# shellcheck disable=SC2016
FETCH='curl -s "$AGENT_BASE_URL/models"'

@test "a receipt has what was seen and not what was said, and its policy is enough and no more" {
    repository
    mkdir ../out ../unused
    work=("$(runs 'sed -i 1d list.txt; echo x >../out/x; exit 3')" "$(runs 'touch /var/tmp/agent-refused')"
        "$(runs "$FETCH")" "$(calls spawn_agent '{"task":"Help"}')" "$(runs 'echo sub >sub.txt')"
        "$(says Helped.)" "$(says 'I changed nothing.')")
    model chat "${work[@]}" "${work[@]}"
    host=${AGENT_BASE_URL##*:}; host=localhost:${host%/v1}
    agent -p -n --allow-write ../out --allow-write ../unused --allow-host "$host" --allow-host unused.invalid --until 'test -e sub.txt' go
    run -0 agent receipt --json
    holds '.[0].files | map(select(.area == "source") | [.path, .change, .added, .removed]) ==
        [["list.txt", "changed", 0, 1], ["sub.txt", "added", 1, 0]]'
    holds '.[0] | (.commands | map([.exit_code, .by]) == [[3, null], [1, null], [0, null], [0, "subagent"], [0, "check"]]) and
        (.refused | length == 1 and (.[0].reason | contains("/var/tmp"))) and .checks[0].passed and .usage.output == 35'
    holds ".[0].hosts == [\"$host\"]"
    run -0 --separate-stderr recipe 'agent receipt'
    [[ $output == "--allow-host $host --allow-write $SCRATCH/out" ]]
    grep -q 'exit 3\*\*$' receipt.md
    run ! grep -q 'changed nothing' receipt.md
    rm ../out/x
    read -ra flags < <(agent receipt --policy)
    agent -p -n "${flags[@]}" go
    [[ -e ../out/x ]]
    holds ".[0].hosts == [\"$host\"]" <(agent receipt --json)
}

@test "a receipt has the answers, keeps text as text, and says what it cannot know" {
    # shellcheck disable=SC2016
    model chat "$(runs "$FETCH")" "$(runs $'echo `true`\n# <b>')" "$DONE"
    agent --detach -n --name one go
    eventually in_state one waiting
    holds '.[0].unknown | any(contains("still at work"))' <(agent receipt --json one)
    agent answer one allow
    agent wait one
    holds '.[0] | .grants[0].allowed and (.hosts | length == 1) and (.policy | length == 1)' <(agent receipt --json)
    # shellcheck disable=SC2016
    agent receipt | grep -qxF -- '- `` echo `true` # <b> ``: exit 0'
    model chat "$(runs 'touch made')" "$DONE"
    agent -p -n --sandbox off --no-checkpoints go
    run -0 agent receipt
    [[ $output == *"The sandbox was off"* && $output == *"files may be missing"* && $output != *"earlier release"* ]]
    sed "s|@FOLDER@|$PWD|" "$ROOT/tests/agent/version1/session.jsonl" >"$(dirname "$(agent-session path)")/old.jsonl"
    [[ $(agent receipt old) == *"earlier release, so hosts"* ]]
}
