#!/usr/bin/env bats
# shellcheck disable=SC2016 # the commands are for the model's shell
load ../support/common
load ../agent-loop/drive
load undo

@test "undo and redo move files and conversation together, prompt by prompt, with no model" {
    mkdir -p src empty; echo one >src/a; echo secret >key; chmod 600 key; ln -s src/a link
    first=$(picture)
    will 'echo two >src/a; rm key link; rmdir empty; mkdir -p new/deep; ln -s nowhere new/link' \
        'mv src lib; echo file >src; chmod 755 lib/a'
    prompt first
    second=$(picture)
    prompt second
    third=$(picture)
    unset AGENT_MODEL AGENT_BASE_URL AGENT_API_KEY

    run -2 agent undo </dev/null
    [[ $output == *$'delete lib/\ndelete lib/a\nchange src/\ncreate src/a'*"pass --yes"* ]]
    same_as "$third"
    run -0 agent undo --yes
    [[ $output == *'undid "second": 4 paths changed'* && $(prompts) == first ]]
    same_as "$second"
    agent undo -y
    same_as "$first"
    run -1 agent undo -y
    [[ $output == *"nothing to undo"* ]]
    agent redo -y
    same_as "$second"
    agent redo -y
    same_as "$third"
    [[ $(prompts) == first,second ]]
    run -1 agent redo -y
}

@test "on a terminal it shows the changes and asks" {
    will 'echo x >made'
    prompt make
    run -1 "$ROOT/tests/support/converse" 'Undo "make"?' $'\n' -- agent undo
    [[ $output == *"delete made"*"nothing was changed"* && -e made ]]
    run -0 "$ROOT/tests/support/converse" 'Undo "make"?' $'y\n' -- agent undo
    [[ ! -e made && $(prompts) == '' ]]
}

@test "a later change by the user stops it, --keep goes round that, and other files are not touched" {
    mkdir dir; echo old | tee a b other dir/c >/dev/null
    will 'echo new | tee a b dir/c; mkdir out; echo x >out/x'
    prompt change
    echo mine | tee a other out/mine >/dev/null
    mv dir "$SCRATCH/elsewhere"; ln -s "$SCRATCH/elsewhere" dir
    now=$(picture)
    run -1 agent undo --yes
    [[ $output == *"later changes"*$'keep a (changed since)\nkeep dir/c'* && $(prompts) == change ]]
    same_as "$now"
    run -1 agent undo --yes --keep
    [[ $output == *"keep out/ (it holds other files)"* && ! -e out/x ]]
    [[ $(cat a b other out/mine dir/c | xargs) == "mine old mine mine new" ]]
}

@test "two sessions and the user change files at once, and undo takes back only its own session's" {
    echo old >mine
    model chat "$(calls write '{"path":"one","content":"x"}')" "$(held finished)" \
        "$(calls write '{"path":"two","content":"x"}')" "$(says ok)"
    start_loop
    tell first
    await text_delta
    first=$(agent-session path)
    agent -n -p second
    echo new >mine
    touch "$SCRATCH/go"
    await result
    end_loop
    agent undo --yes --session "$(basename "$first" .jsonl)"
    [[ $(echo *) == "mine two" ]]
    [[ $(<mine) == new ]]
}

@test "what a terminal does is undone, and with the sandbox off a scan finds the changes" {
    echo old >f
    model chat "$(calls terminal '{"command":"echo new >f; echo x >made"}')" "$(says ok)" \
        "$(calls bash '{"command":"echo new >f"}')" "$(calls bash '{"command":"rm f"}')" "$(says ok)"
    for level in workspace off; do
        prompt change --sandbox "$level"
        [[ $(cat f) != old ]]
        agent undo --yes
        [[ $(cat ./*) == old ]]
    done
    load ../agent-term/term
    stop_service
}

@test "sessions and checkpoints of the first format open, undo and redo, even one of a run that died" {
    git init -q .; mkdir -p api/new; cd api
    echo four >a; chmod 755 a; echo made >new/made; echo late >late; chmod 644 new/made; chmod 755 new
    store=$STATE/checkpoints/$(printf %s "$PWD" | sha256sum | head -c 24)
    echo '{"type":"user","text":"x"}' | agent-session append "$(agent-session new)"
    sessions=$(dirname "$(agent-session path)"); rm "$sessions"/*.jsonl
    sed "s|@FOLDER@|$PWD|" "$BATS_TEST_DIRNAME/version1/session.jsonl" >"$sessions/old.jsonl"
    mkdir -p "$STATE/checkpoints"; cp -r "$BATS_TEST_DIRNAME/version1/store" "$store"
    agent undo --yes
    [[ $(echo * && cat a) == $'a new\nthree' ]]
    [[ $(agent diff) == *$'-two\n+three'* ]]
    agent undo --yes
    agent undo --yes
    [[ $(echo * && cat link gone) == $'a gone link\none\ngone' ]]
    agent redo --yes
    [[ $(cat a new/made | xargs) == "two made" ]]
    [[ $(prompts) == first ]]
}

@test "several prompts are taken back at once, or only their files, or only the conversation" {
    will 'echo 1 >f' 'echo 2 >f; echo x >g' 'echo 3 >f' true
    for text in one two three idle; do prompt "$text"; done
    [[ $(agent diff) == *$'-2\n+3' ]]
    command() { printf '%s\n' '{"type":"configure","open":{"mode":"continue"}}' "{\"type\":\"undo\",\"yes\":true,$1}" | agent-loop; }
    run -0 command '"action":"list"'
    holds 'any([.prompts[]? | del(.run)] == [{text: "one", files: ["f"]}, {text: "two", files: ["f", "g"]},
                            {text: "three", files: ["f"]}, {text: "idle", files: []}])'
    run command '"action":"undo","prompts":5'
    holds 'any(.type == "undone" and .failed)'
    command '"action":"undo","prompts":3'
    [[ $(cat ./*)/$(prompts) == 1/one ]]
    agent redo --yes
    command '"action":"undo","only":"conversation"'
    [[ $(cat f)/$(prompts) == 2/one ]]
    agent redo --yes
    command '"action":"undo","prompts":2,"only":"files"'
    [[ $(ls)/$(prompts) == /one,two ]]
}

@test "repositories, nested or without a commit, lose nothing, and none of their helpers run" {
    git init -q .; git init -q nested; echo old | tee f nested/f >/dev/null; git add f
    printf 'crlf\r\n' >dos; echo '* filter=spy text eol=lf' >.gitattributes
    for key in filter.spy.clean filter.spy.smudge core.fsmonitor core.pager; do
        git config "$key" "touch $WORK/ran"; git config --global "$key" "touch $WORK/ran"
    done
    first=$(picture)
    will 'echo new | tee f nested/f dos' 'git init -q made; echo x >made/x'
    GIT_DIR=$WORK/.git GIT_OBJECT_DIRECTORY=$WORK/.git/objects prompt one
    GIT_DIR=$WORK/.git GIT_OBJECT_DIRECTORY=$WORK/.git/objects agent undo --yes
    same_as "$first"
    prompt two
    agent undo --yes
    same_as "$first"
}

@test "what is moved, from an ignored folder or with its repository, moves back" {
    echo data/ >.gitignore; mkdir data outer; echo only | tee data/a data/b >/dev/null
    git init -q outer/repo; echo x >outer/repo/f
    first=$(picture)
    will 'mv data/a a; mv data kept; touch kept/new; mv outer other; echo x >made'
    prompt move
    agent undo --yes
    same_as "$first"
}

@test "hard links are written through only where they were" {
    echo a >a; echo b >b; echo c >c; ln c d
    will 'ln -f a b; echo more >>c'
    prompt link
    agent undo --yes
    [[ $(cat a b c d | xargs) == "a b c c" && c -ef d && ! a -ef b ]]
}

@test "diff prints a patch that git can reverse, of the last prompt or of all" {
    printf 'one\ntwo' >'a b'; echo gone >gone; echo x >mode; echo x >$'odd\nname'
    first=$(picture)
    will $'echo three >>"a b"; rm gone; chmod +x mode; ln -s mode link; : >empty; echo y >"odd\nname"' \
        'echo four >>"a b"' 'printf "\0" >binary'
    prompt one
    prompt two
    [[ $(agent diff | git apply --numstat) == $'1\t0\ta b' ]]
    agent diff --all | git apply -R
    same_as "$first"
    prompt three
    [[ $(agent diff) == *"Binary files /dev/null and b/binary differ" ]]
}

@test "talking and reading take no checkpoint, and none needs git" {
    echo x >f; mkdir "$SCRATCH/bin"; printf '#!/bin/sh\nexit 9\n' >"$SCRATCH/bin/git"
    chmod +x "$SCRATCH/bin/git"
    model chat "$(calls read '{"path":"f"}' todo '{"op":"view"}')" "$(says ok)" \
        "$(calls edit '{"path":"f","old_text":"x","new_text":"y"}')" "$(says ok)"
    prompt read
    [[ ! -e $STATE/checkpoints ]]
    agent undo </dev/null
    PATH=$SCRATCH/bin:$PATH run -0 agent -n -c -p write
    [[ $output == ok && $(<f) == y ]]
    PATH=$SCRATCH/bin:$PATH agent undo --yes
    [[ $(<f) == x ]]
}

@test "a checkpoint that fails or is turned off is never used, and undo says so" {
    echo old >f; mkdir -p "$STATE"; touch "$STATE/checkpoints"
    will 'echo new >f' 'echo newer >f'
    run -0 agent -n -p one
    [[ $output == *"cannot be undone"* ]]
    rm "$STATE/checkpoints"
    prompt two --no-checkpoints
    for _ in 1 2; do
        run -2 agent undo </dev/null
        [[ $output == *"not covered: no checkpoint"* ]]
        run -1 agent undo --yes
    done
    [[ $(<f) == newer && $(prompts) == '' ]]
}

@test "a run that was killed can be undone, without what the user wrote afterwards" {
    for level in workspace off; do
        echo old | tee a b >/dev/null
        will 'echo new | tee a made; echo begun; sleep 300'
        config "sandbox: '$level'"
        start_loop
        tell work
        await tool_delta begun
        stage=$(pgrep -P "$LOOP" -x agent-tool)
        warden=$(pgrep -P "$stage" -x warden)
        kill -KILL "$LOOP"
        eventually gone "$warden"
        eventually flock -n "$(agent-session path)" true
        touch -d '1 second ago' "$STATE"/checkpoints/*/*.journal
        touch -d "@$EPOCHREALTIME" "$SCRATCH/cut"
        until echo mine >b; [[ b -nt $SCRATCH/cut ]]; do :; done # files' times lag the clock
        run agent undo --yes
        [[ $level/$status == workspace/0 || $output == *"not covered: b (changed after the run was cut off)"* ]]
        [[ $(cat a b | xargs) == "old mine" ]]
        [[ ! -e made ]]
        rm "$CONFIG/config.yaml"
    done
}

@test "a live session undoes a steered prompt with its subagent's changes, and forgets it" {
    model chat "$(calls spawn_agent '{"task":"child"}')" "$(calls write '{"path":"f","content":"x"}')" \
        "$(held finished)" "$(says ok)" "$(says again)"
    start_loop '"can_ask":true'
    tell first
    await subagent text_delta
    tell steer
    send '{"type":"sync"}'
    await synced
    touch "$SCRATCH/go"
    await result
    send '{"type":"undo","action":"diff"}'
    await diff '+++ b/f'
    send '{"type":"undo","action":"undo"}'
    await question 'delete f'
    send '{"type":"cancel"}'
    await undone '"failed":true'
    send '{"type":"undo","action":"undo"}'
    await question
    send "$(jq -c '{type: "answer", id, decision: "allow"}' <<<"$EVENT")"
    await session
    await undone '"text":"first"'
    [[ ! -e f ]]
    agent redo --yes
    [[ -e f && $(prompts) == first,steer ]]
    agent undo --yes
    tell second
    await result
    end_loop
    holds 'last.turns | map(.text) == ["second"]' "$REQUESTS"
}

@test "checkpoints are kept where the tool stage runs, and leave out our own folders" {
    mkdir "$SCRATCH/far"; echo old >"$SCRATCH/far/f"
    config "stages: {tool: [env, XDG_CACHE_HOME=$SCRATCH/far/cache, XDG_STATE_HOME=$SCRATCH/far/state, agent-tool, --workspace, $SCRATCH/far]}"
    will 'echo new >f; echo x >"$XDG_CACHE_HOME/cached"'
    prompt change
    [[ $(agent diff | git apply --numstat) == $'1\t1\tf' ]]
    [[ $(<"$SCRATCH/far/f") == new && ! -e $STATE/checkpoints ]]
    agent undo --yes
    [[ $(<"$SCRATCH/far/f") == old && -d $SCRATCH/far/state/agent/checkpoints ]]
}

@test "a cancelled prompt can be undone, and one that is compacted away" {
    config "context_window: 16000" "auto_compact: false"
    model chat "$(calls bash '{"command":"echo x >made; seq -s, 8000; echo begun; sleep 300"}')" \
        "$(calls write '{"path":"f","content":"x"}')" "$(says ok)" "$(says summary)"
    start_loop
    tell first
    await tool_delta begun
    send '{"type":"cancel"}'
    await result
    tell second
    send '{"type":"compact"}'
    await compaction
    send '{"type":"undo","action":"undo"}'
    await error "pass --yes"
    send '{"type":"undo","action":"undo","yes":true}'{,}
    end_loop
    [[ $(picture) == '' && $(prompts) == '' ]]
}

@test "what an MCP server changes is undone too" {
    config "mcp: {files: {command: env, args: [-C, $WORK, agent-mcp, serve]}}"
    model chat "$(calls mcp_call '{"server":"files","tool":"write","arguments":{"path":"f","content":"x"}}')" \
        "$(says ok)"
    prompt write
    [[ $(<f) == x ]]
    agent undo --yes
    [[ ! -e f ]]
}

@test "and so is what a command changes in the workspace from outside the sandbox" {
    echo old >f
    config 'allow_unconfined: ["echo new >f; touch g"]'
    model chat "$(calls bash '{"command":"echo new >f; touch g","unconfined":true}')" "$(says ok)"
    prompt write
    [[ $(<f) == new ]]
    agent undo --yes
    [[ $(<f) == old && ! -e g ]]
}

@test "the manual's example works" {
    will 'echo tidy >notes'
    run -0 example man/agent-undo.1.scd
    [[ $output == *"1 insertion"* && ! -e notes ]]
}
