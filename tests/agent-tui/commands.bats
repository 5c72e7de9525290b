#!/usr/bin/env bats
load ../support/common
load screen

@test "sessions are named, written out, forked, switched and imported" {
    model chat '{"text":"the reply","times":-1}'
    terminal 100 40
    enter "export EDITOR='cp -t $WORK'"
    start --session-id first
    ask one
    ask two
    enter '/name The first'
    sees '· The first'
    enter /session
    sees 'turns     2, after 2 prompts'
    enter /copy
    sees clipboard
    [[ $(tm show-buffer) == 'the reply' ]]
    for command in /export '/export a.jsonl' '/save b.txt' '/export a.jsonl'; do enter "$command"; done
    sees 'File exists'
    agent-session export | cmp - session-first.html
    agent-session show | cmp - a.jsonl
    grep -q 'the reply' b.txt
    enter /save
    eventually grep -qs 'the reply' -r . --include 'draft-*.md'
    sees '›'

    press Escape Escape
    sees 'Rewind to before'
    enter 'Fork inst'
    sees 'Fork before' '→ two'
    press Enter
    sees 'left behind?'
    edits two Enter
    sees 'Forked as session'
    eventually shown_times 2 '┃ one'
    ask ' again'
    holds '.[-1].turns | map(.text) == ["one", "the reply", "two again"]' "$REQUESTS"
    enter /clear
    sees 'New session'
    enter /continue
    sees Sessions '✚ New session'
    press Escape
    eventually lacks Sessions
    enter /sessions
    sees Sessions
    enter 'new s'
    eventually shown_times 2 '── New session'
    enter '/switch fir'
    sees '── Session first'
    ask three
    holds '.[-1].turns | length == 5' "$REQUESTS"
    enter '/import a.jsonl'
    eventually shown_times 4 '┃ one'
    ask four
    holds '.[-1].turns | map(.text) | .[2:] == ["two", "the reply", "four"]' "$REQUESTS"
    enter /q
    restored
}

@test "a fork can carry a summary of what it leaves, and leads back to its parent" {
    model chat '{"match":"going back","status":400,"body":"no"}' '{"match":"going back","text":"It failed."}' \
        '{"text":"the reply","times":-1}'
    terminal 100 40
    start --session-id first
    ask one
    ask two
    for outcome in 'cannot summarize' 'Forked as session'; do
        enter /fork
        sees 'Fork before'
        press Enter
        sees 'left behind?'
        enter focus
        sees 'dwell on?'
        enter 'the errors'
        sees "$outcome"
    done
    holds '.[-1].turns | map(.text) | .[:-1] == ["one", "the reply", "two", "the reply"] and
        (.[-1] | test("s: two\n.*this: the errors"))' "$REQUESTS"
    sees 'It failed.'
    ask ' again'
    holds '.[-1].turns | length == 3 and (.[2].text | test("^<.*>\nIt failed.\n<.*>\n\ntwo again$"))' "$REQUESTS"
    enter /fork
    sees 'Back to the session'
    enter 'Back to'
    sees '── Session first'
}

@test "hints, the palette and chords run commands; settings and themes are previewed and saved" {
    mkdir -p "$CONFIG/skills/tidy"
    printf -- '---\nname: tidy\ndescription: Tidies up\n---\nSweep the floor.\n' \
        >"$CONFIG/skills/tidy/SKILL.md"
    config '# a comment'
    model chat '{"text":"ok","times":-1}'
    echo '{"data":[{"id":"scripted"},{"id":"other-model"}]}' >"$SCRATCH/model/models"
    terminal 100 40
    start
    types /ski
    sees '→ /skills' /skill:tidy
    edits /skill:tidy Down Tab
    ask ''
    [[ $(last_said 9) == *'Sweep the floor.'* ]]
    enter /skills
    sees 'Tidies up' skills/tidy/SKILL.md
    enter /tools
    sees '[builtin]'
    enter /help
    sees 'also /exit, /q'
    enter '/hlep me'
    sees 'the nearest is /help' '› /hlep me'
    press C-u C-x t
    sees 'Reasoning is hidden'
    press M-t
    sees 'thinking minimal'

    press C-p m o d e l Enter
    sees '→ scripted' other-model
    press Down Enter
    sees 'other-model · thinking'
    ask hi
    holds '.[-1].body.model == "other-model"' "$REQUESTS"
    enter '/profile explore'
    sees '· explore'
    enter /profile
    sees 'Profile explore'

    enter /themes
    sees '→ terminal'
    press Down
    sees '→ dark'
    [[ $(screen -e) == *'38;5;110'* ]]
    run ! grep -q theme "$CONFIG/config.yaml"
    press Down Enter
    sees 'The theme is light'
    enter '/mouse off'
    enter /settings
    enter max_vis
    press C-u
    enter 7
    sees '→ max_visible_items'
    [[ $(<"$CONFIG/config.yaml") == $'# a comment\ntheme: light\nmouse: false\nmax_visible_items: 7' ]]
    press C-c
    config 'no_such_key: 1'
    enter /reload
    sees no_such_key
    enter /exit
    restored
}

@test "a plan, its todos and a compaction each get a card" {
    model chat "$(says 'Some analysis.')" "$(says $'1. Look\n2. Leap')" \
        "$(calls todo '{"op":"update","index":1,"status":"in_progress"}')" "$(says finished)" \
        '{"text":"The gist.","times":-1}'
    config 'context_window: 16000'
    terminal 80 50
    start --plan
    ask jump
    sees '⚙ Planning' '◆ Plan' '1. Look' '◆ Todos 0/2' '○ Leap' '▸ Look' finished
    seq -s ' ' 1500 >long
    for _ in 1 2 3; do ask @long; done
    press C-x c
    sees 'Context compressed: ' 'The gist.'
    enter /quit
    restored
}

@test "/undo asks, restores the files and puts the prompt back; /diff and /redo follow" {
    model chat "$(calls write '{"path":"made","content":"fresh\n"}')" "$(says written)"
    terminal 80 50
    start
    ask 'make it'
    enter /diff
    sees 'made · new' '1 + fresh'
    enter /undo
    sees 'y  yes'
    edits 'make it' y Enter
    [[ ! -e made ]]
    press C-u
    enter /redo
    sees 'y  yes'
    press y Enter
    eventually test -e made
}

@test "Esc Esc rewinds the files, the conversation or both; /diff looks past a prompt with no changes" {
    model chat "$(calls write '{"path":"a","content":"first\n"}')" "$(says ok)" \
        "$(calls write '{"path":"b","content":"second\n"}')" '{"text":"ok","times":-1}'
    terminal 80 60
    start
    for prompt in 'make a' 'make b' why; do ask "$prompt"; done
    enter /diff
    sees '1 + second'
    lacks '1 + first'
    enter '/diff --all'
    sees '1 + first'

    press Escape Escape
    sees '→ why             no changes' 'make b          b' 'make a          a'
    press Down Enter
    sees 'Restore what'
    press Up Enter
    sees 'y  yes'
    press y Enter
    eventually test ! -e b
    ask still
    holds '.[-1].turns | any(.text == "why")' "$REQUESTS"

    press Escape Escape
    sees '→ still'
    press Down Down Enter
    sees 'Restore what'
    edits 'make b' Down Enter
    [[ -e a ]]
    press C-u Escape Escape
    sees '→ make a'
    press Enter
    sees 'Restore what'
    press Enter
    sees 'y  yes'
    edits 'make a' y Enter
    [[ ! -e a ]]
    ask ' again'
    holds '.[-1].turns | map(select(.role != "user")) == []' "$REQUESTS"
}

@test "/permissions holds from the next call, /init sends its prompt, and a command can be the argument" {
    model chat "$(calls bash '{"command":"touch made"}' | jq -c '. + {match: "AGENTS.md", times: -1}')" \
        '{"text":"ok","times":-1}'
    start /permissions
    sees Permissions '→ ask'
    press Enter
    sees 'asks first'
    enter '/init be brief'
    sees 'Allow once'
    press n Enter
    sees ⏱
    [[ $(last_said) == 'be brief' ]]
    enter '/permissions auto'
    enter '/permissions read-only'
    sees 'auto · read-only'
    ask /init
    [[ ! -e made ]]
    enter '/permissions workspace'
    ask /init
    [[ -e made ]]
}
