#!/usr/bin/env bats
# shellcheck disable=SC2016 # the commands are not for this shell
load ../support/common
load ../agent-term/term

prepare() {
    git init -q; mkdir -p conf/keys
    printf 'first\nplumtree\n' | tee conf/keys/a.key c.pem >"$SCRATCH/system.pem"
    echo 'first open' >open
    ln -s c.pem link; ln -s conf/keys folder
    config "permissions: {deny: [{tool: read, path: ['conf/**/*.key', '*.{pem,crt}']}]}"
}

@test "no command reads a denied file, under any name, and the folder around it works as before" {
    for command in 'cat c.pem' 'cat link' 'cat folder/*' 'cd conf/keys; cat ../keys/a.key' 'echo "$(<c.pem)"' 'cat 0<>c.pem' \
        'ln c.pem x && cat x' 'mv c.pem x && cat x' 'mv conf x && cat x/keys/a.key' 'tar cf - . | tar xOf -' \
        'python3 -c "import os; print(open(f\"/proc/self/fd/{os.open(chr(99) + chr(46) + chr(112) + chr(101) + chr(109), os.O_PATH)}\").read())"'; do
        run agent-tool bash "command=$command"
        [[ $output != *plumtree* && $output == *"a permission rule of the user's denies"* ]] || { echo "$command: $output" && false; }
    done
    run -1 agent-tool run -- cat c.pem
    run -0 agent-tool bash "command=echo new >new && cat new open && echo more >>c.pem && mv c.pem d.crt && ls && wc -l $SCRATCH/system.pem"
    [[ $output == *"first open"*d.crt*"2 $SCRATCH"* ]]
}

@test "git works beside a denied file that it tracks, and neither shows it nor adds another" {
    git config user.name Test; git config user.email test@example.com
    git add c.pem; git commit -qm one; touch -d tomorrow c.pem
    run -0 agent-tool bash 'command=git status --short -uno; git add open && git commit -qam two && echo committed'
    [[ $output == committed ]]
    echo peartree >>c.pem
    run agent-tool bash 'command=git diff; git grep tree; git add conf; git diff --cached'
    [[ $output != *peartree* && $output != *plumtree* ]]
}

@test "a rule for viewers, as Claude Code's are, lets other programs read the file" {
    : >"$CONFIG/config.yaml"
    mkdir .claude; echo '{"permissions": {"deny": ["Read(*.pem)"]}}' >.claude/settings.json
    run agent-tool bash 'command=cat c.pem; sed 1d link; grep -r plum --include=*.pem .'
    [[ $output != *plumtree* ]]
    run -0 agent-tool bash 'command=wc -l c.pem'
}

@test "a denied file reaches the model through no tool, attachment or context file" {
    ln -s c.pem AGENTS.md
    echo 'first plumtree' >asked
    echo "permissions: {deny: [{tool: read, path: ['conf/**/*.key', '*.pem']}], ask: [{tool: read, path: asked}]}" >"$CONFIG/config.yaml"
    for level in workspace off; do
        model chat "$(calls read '{"path":"link"}' read '{"path":"folder/a.key"}' grep '{"pattern":"first|plum","all":true}' \
            grep '{"pattern":"plum.*","path":"conf"}' edit '{"path":"link","old_text":"first","new_text":"x"}' \
            edit '{"path":"c.pem","old_text":"plumtre3","new_text":"x"}' write '{"path":"c.pem","content":"x"}')" "$(says ok)"
        run -0 --separate-stderr agent -pn --sandbox $level --output ndjson go
        [[ $output == *"first open"* && $output != *plumtree* ]]
        holds 'map(select(.type == "tool_result" and .name == "grep")) | length == 2 and all(.is_error | not)'
        run agent -pn --sandbox $level 'see @link'
        [[ $output == *"cannot attach"*permissions.deny* ]]
        run ! grep -q plumtree "$REQUESTS"
    done
    run -3 agent-tool --sandbox off read path=link
    run -0 agent-tool grep pattern=plum path=asked
    [[ $output == *plumtree* ]]
}

@test "a terminal cannot read a denied file" {
    model chat "$(calls terminal '{"command":"cat c.pem"}')" "$(says ok)"
    agent -pn go
    grep -q 'c.pem: Permission denied' "$REQUESTS"
}

@test "undo brings back a denied file" {
    model chat "$(calls bash '{"command":"rm c.pem; echo x >conf/keys/a.key"}')" "$(says ok)"
    agent -pn go
    agent undo --yes
    grep -q plumtree c.pem
    grep -q plumtree conf/keys/a.key
}

@test "a search whose path is a glob or a list shows no line of a denied file" {
    for path in '"*"' '"conf/*/a.key"' '["c.pem","open"]' '["conf","folder"]' '"folder/*"'; do
        run -0 agent-tool <<<"{\"type\":\"tool_call\",\"id\":\"1\",\"name\":\"grep\",\"input\":{\"pattern\":\"first|plum\",\"path\":$path}}"
        holds '.[0] | (.is_error | not) and (.content | test("plumtree|(a.key|c.pem):1") | not)'
    done
}
