#!/usr/bin/env bats
load ../support/common

prepare() {
    git config --global user.name Test; git config --global user.email test@example.com
    git init -qb main && mkdir api web
}

# verdict TOOL JSON: what agent-hook makes of that call.
verdict() {
    echo "{\"type\":\"tool_call\",\"id\":\"1\",\"name\":\"$1\",\"input\":$2}" | agent-hook | jq -r '.content // "runs"'
}

@test "from a subfolder git works on the whole tree, and commands and paths start in the subfolder" {
    echo a >api/a; echo old >web/w; git add .; git commit -qm one
    git checkout -qb feature; echo colleague >web/w; git commit -qam two; git checkout -q main
    cd api
    model chat "$(calls bash '{"command":"git checkout -q feature && pwd >a && git commit -qam x"}' \
        write '{"path":"new","content":"n"}' write '{"path":"../web/new","content":"n"}')" "$(says finished)"
    agent -pn go
    [[ $(git show HEAD:web/w) == colleague ]]
    [[ $(git show HEAD:api/a) == "$WORK/api" ]]
    [[ -f new && -f ../web/new ]]
    agent-tool run -- touch ../web/more
    mkdir ../../out
    agent-tool run --allow-write ../../out -- touch ../../out/granted
}

@test "a repository that holds the home folder, or lies past git's ceiling, is not the workspace" {
    git init -q "$HOME"; mkdir "$HOME/a" "$HOME/b"
    cd "$HOME/a"
    agent-tool run -- touch here
    run -1 agent-tool run -- touch ../b/there
    cd "$WORK/api"
    GIT_CEILING_DIRECTORIES=$WORK run -1 agent-tool run -- touch ../web/there
}

@test "settings, hooks, skills and trust are found from the root" {
    mkdir -p .agent/skills/deploy
    printf -- '---\nname: deploy\ndescription: ships it\n---\n' >.agent/skills/deploy/SKILL.md
    printf '#!/bin/sh\necho guarded >&2; exit 2\n' >guard; chmod +x guard
    printf '%s\n' 'hooks: {tool_execution_start: [{matcher: ls, command: ./guard}]}' \
        'permissions: {deny: [{tool: read, path: api/private/, reason: private}]}' >.agent/config.yaml
    (cd web; agent trust)
    cd api
    agent trust show
    [[ $(agent config path --project) == "$WORK/.agent/config.yaml" ]]
    agent-tool prompt | grep -q 'ships it'
    [[ $(verdict ls '{}') == *guarded* ]]
    [[ $(verdict read '{"path":"private/x"}') == *private* ]]
    config 'hooks: {tool_execution_start: [{matcher: edit, cwd: ., command: "jq -r .arguments.path >&2; exit 2"}]}'
    [[ $(verdict edit '{"path":"x"}') == *"$WORK/api/x" ]]

    # Files that appear in a subfolder cannot displace the root's.
    mkdir .agent
    [[ $(verdict ls '{}') == *guarded* ]]
    run -0 agent-tool prompt
    [[ $output == *"agent files in $WORK/api are not read"* ]]
}

@test "-c takes this folder's last session, else the work tree's, and the list has them all" {
    model chat "$(says 1)" "$(says 2)" "$(says 3)" "$(says 4)"
    session() { (cd "$1" && agent -pn --output json "${@:2}" hi | jq -r .session_id); }
    first=$(session api)
    [[ $(session . -c) == "$first" ]]
    second=$(session web)
    [[ $(session api -c) == "$first" ]]
    run -0 agent-session list --output ndjson
    holds "map(.id) | sort == ([\"$first\", \"$second\"] | sort)"
}

@test "what version 1 stored for a subfolder still holds: session, trust, config, pins and answers" {
    cd api
    local id=01a2e1fa-94ae-79d7-a587-2d0bbfa477bf fnv
    sha() { printf %s "$1" | sha256sum | cut -d' ' -f1; }
    fnv=$((0xcbf29ce484222325))
    for byte in $(printf %s "$PWD" | od -An -vtu1); do fnv=$(((fnv ^ byte) * 0x100000001b3)); done
    printf -v fnv %016x "$fnv"
    stored() { mkdir -p "${2%/*}" && sed "s|@FOLDER@|$PWD|" "$BATS_TEST_DIRNAME/version-1/$1" >"$2"; }
    stored config.yaml .agent/config.yaml
    stored session.jsonl "$STATE/sessions/api_$fnv/$id.jsonl"
    stored grants.json "$STATE/grants/$fnv.json"
    stored decision.json "$STATE/trust/$(sha "$PWD")/decision.json"
    stored pin.json "$STATE/trust/$(sha "$PWD")/pins/$(sha "$PWD/guard").json"
    printf '#!/bin/sh\nexit 0\n' >guard; chmod +x guard # not what was pinned
    mkdir ../.agent

    [[ $(verdict ls '{}') == *"changed since it was pinned"* ]]
    [[ $(verdict read '{"path":"private/x"}') == *permissions.deny* ]]
    [[ $(verdict bash '{"command":"make deploy"}') == *"refused this for good"* ]]
    [[ $(cd .. && agent-hook grants) == *"make deploy"* ]]
    model chat "$(says plum)"
    [[ $(agent -pnc --output json 'which?' | jq -r .session_id) == "$id" ]]
    grep -q 'remember plum' "$REQUESTS"
}
