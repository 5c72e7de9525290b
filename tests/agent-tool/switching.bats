#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load ../support/common
load calls

# put FILE LINE...
put() { mkdir -p "$(dirname "$1")" && printf '%s\n' "${@:2}" >"$1"; }
said() { agent-tool prompt "$@" | jq -r 'select(.name == "project").text' | grep -oP '^SAY \K\w+' | paste -sd' '; }
expand() { jq -nc --arg text "$1" '{type: "expand", $text}' | agent-tool "${@:2}" | jq -r 'select(.type == "expanded") | .text // "ERROR " + .error'; }
sources() { agent-tool sources "$@" | jq -r .message; }

@test "instructions come from every place of Claude Code's and Codex's, each once" {
    put ~/.codex/AGENTS.md 'SAY no'
    put ~/.codex/AGENTS.override.md 'SAY codex'
    put ~/.claude/CLAUDE.md 'SAY claude' '@~/notes/mine.md'
    put ~/notes/mine.md 'SAY mine'
    put ~/.claude/rules/all.md 'SAY userrule'
    put AGENTS.md 'SAY agents'
    put CLAUDE.md '@AGENTS.md' 'SAY project' '<!-- a note' 'SAY no -->'
    put .claude/CLAUDE.md 'SAY inner'
    put .claude/rules/a/style.md --- 'description: x' --- 'SAY rule'
    put .claude/rules/twin.md 'SAY agents'
    put .claude/rules/api.md --- 'paths: **/*.{ts,tsx}' --- 'SAY no'
    put CLAUDE.local.md 'SAY local'
    [[ $(said) == 'codex claude mine userrule agents project inner rule local' ]]
    [[ $(sources) == *$'1 path rule taken:\n  .claude/rules/api.md'* ]]
    [[ -z $(said -C) ]]
    put ~/.claude/settings.json '{"claudeMdExcludes": ["**/CLAUDE.local.md"]}'
    [[ $(said) == *rule ]]
    config 'claude_settings: false'
    [[ $(said) == agents* ]]
}

@test "imports go four deep, skip code, and reach neither secrets nor the closed home folder" {
    put CLAUDE.md 'See @docs/1.md, `@no.md`, me@no.md and @types/node.' '```' '@no.md' '```' '@.env @~/private.md @gone.md'
    for n in 1 2 3 4 5; do put docs/$n.md "SAY $n" "@$((n + 1)).md @../CLAUDE.md"; done
    put no.md 'SAY no'
    put .env 'SAY decoy'
    put ~/private.md 'SAY private'
    [[ $(said) == '1 2 3 4' ]]
    [[ $(said --allow-read ~/private.md) == '1 2 3 4 private' ]]
    [[ $(sources) == *'@5.md: it is more than 4'*'@.env: it may hold secrets'*'@gone.md: there is no such'*--allow-read* ]]
}

@test "commands fill their placeholders as their agent does, and a project's wait for trust" {
    put .claude/commands/git/fix.md --- 'argument-hint: [a] [b]' 'model: haiku' --- 'Fix $1 then $2, $3 \$1 in ${CLAUDE_PROJECT_DIR}'
    put ~/.claude/commands/zero.md --- 'arguments: [who]' --- '$0|$ARGUMENTS[1]|$who|$ARGUMENTS'
    put ~/.claude/commands/diff.md 'Read @notes'
    put ~/.codex/prompts/pr.md 'Open $1 as $TITLE'
    put notes 'the notes'
    put ~/.claude/commands/odd.md --- 'see: [a' --- Odd
    [[ $(expand /odd) == Odd ]]
    [[ $(expand '/git:fix a') == '/git:fix a' ]]
    [[ $(expand '/git:fix a "b c"' -a) == "Fix a then b c, \$3 \$1 in $WORK" ]]
    [[ $(expand '/fix a' -a) == 'Fix a '* ]]
    [[ $(expand '/zero a b') == 'a|b|a|a b' ]]
    [[ $(expand '/command:diff now') == *'ARGUMENTS: now'*'the notes'* ]]
    [[ $(expand '/prompts:pr x TITLE="a b"') == 'Open x as a b' ]]
    [[ $(sources -a) == *'fix.md: model'*'type /command:diff'* ]]
}

@test "older trust does not reach commands or subagents that came later" {
    put .agent/prompts/ours.md ours
    agent trust
    put .claude/commands/new.md theirs
    put .claude/agents/helper.md --- 'name: helper' 'description: Helps' --- Help.
    [[ $(expand /ours) == ours ]]
    [[ $(expand /new) == /new ]]
    [[ $(expand /helper) == /helper ]]
    agent trust
    [[ $(expand /new) == theirs ]]
    [[ $(expand '/helper look') == *'profile_id "helper"'*look ]]
}

@test "a command's shell lines run confined and under the rules, and what was typed stays text" {
    put ~/.claude/commands/show.md --- 'allowed-tools: Bash(echo:*), Read' --- 'A !`echo $ARGUMENTS "$1" '"'\$1'"'` B'
    put ~/.claude/commands/other.md '```!' 'printf @notes' '```'
    put ~/.claude/commands/leak.md '!`cat ~/.ssh/id_rsa`'
    put ~/.ssh/id_rsa decoy
    put notes 'the notes'
    typed='$(touch${IFS}x);'"'"
    [[ $(expand "/show $typed") == "A $typed $typed $typed B" ]]
    [[ ! -e x ]]
    [[ $(expand /other) == @notes ]]
    [[ $(expand /leak) == ERROR*'Permission denied'* ]]
    config 'permission_mode: ask'
    [[ $(expand '/show a') == 'A a a a B' ]]
    [[ $(expand /other) == ERROR*allowed-tools* ]]
    put .claude/settings.json '{"permissions": {"deny": ["Bash(echo *)"]}}'
    [[ $(expand '/show a') == ERROR*'has the deny rule'* ]]
}

@test "a skill is /NAME, outranks a command, and can be read by tools where it lies" {
    put ~/.claude/skills/ship/SKILL.md 'Ship $ARGUMENTS from ${CLAUDE_SKILL_DIR}'
    put ~/.claude/commands/ship.md no
    put ~/.codex/skills/lore/SKILL.md --- 'description: Lore' 'user-invocable: false' --- 'Old lore'
    [[ $(expand '/ship it') == *"Ship it from $HOME/.claude/skills/ship"$'\n</skill>' ]]
    put ~/.claude/skills/Long/SKILL.md --- 'name: short' 'description: x' --- Both
    [[ $(expand /Long) == *Both* && $(expand /short) == *Both* ]]
    [[ $(expand /lore) == /lore ]]
    [[ $(agent-tool read "path=$HOME/.codex/skills/lore/SKILL.md") == *'Old lore'* ]]
}

@test "a subagent is a profile with its own tools, and doctor names what was left out" {
    put ~/.claude/agents/deep/critic.md --- 'name: critic' 'description: Use when: done. <example>' 'user: "hi"' '</example>' \
        'tools: Read, Grep, WebSearch' 'model: opus' --- 'Be harsh.'
    put ~/.claude/agents/listed.md --- 'name: listed' 'description: >' '  Lists' 'more:' '  - a' --- List.
    put ~/.claude/agents/README.md 'About these'
    [[ $(AGENT_PROFILE=critic agent-tool list | jq -r .name | paste -sd' ') == 'read grep' ]]
    run agent doctor --offline
    [[ $output == *'2 subagents taken'*'README.md: a subagent needs'*'the tool WebSearch, model opus'* ]]
}

@test "doctor names the front matter of commands and skills that is not heeded" {
    put ~/.claude/commands/ship.md --- 'model: haiku' 'allowed-tools: Bash(git:*)' --- Ship.
    put ~/.claude/skills/tidy/SKILL.md --- 'name: tidy' 'description: Tidies' 'model: opus' 'allowed-tools: Read' --- Tidy.
    run agent doctor --offline
    for file in ship.md SKILL.md; do
        [[ $output == *"$file: model"* && $output == *"$file: allowed-tools"* ]]
    done
}

@test "Codex's rules hold: those that forbid at once, however the file was saved" {
    put .codex/rules/a.rules $'\xef\xbb\xbf# note\r' 'X = ["y"]' 'prefix_rule(' "  pattern = ['git', [\"push\", 'reset']], # why" \
        '  decision = "forbidden", justification = "ask Sam",' ')' 'prefix_rule(pattern=["ls"])'
    bash_call() { jq -nc --arg command "$1" '{type: "tool_call", id: "a", name: "bash", input: {$command}}' | agent-hook; }
    [[ $(bash_call 'git reset --hard') == *'ask Sam'* ]]
    [[ $(bash_call 'git status') == *'"tool_call"'* ]]
    run agent doctor --offline
    [[ $output == *'a.rules: 1 rule taken'*'line 2: only prefix_rule'*"until you run 'agent trust'"* ]]
}

@test "under -p a command is sent, a subagent gets its prompt, and a rule comes with its first file" {
    put ~/.claude/commands/go.md 'Look at $ARGUMENTS'
    put ~/.claude/agents/critic.md --- 'name: critic' 'description: Judges' 'tools: Read' --- be-harsh
    put .claude/rules/api.md --- 'paths:' '  - "src/**/*.{ts,tsx}"' --- typed-rule
    put src/CLAUDE.local.md local-note
    put src/a/b.ts code
    put other.ts code
    put CLAUDE.md top-note
    put src/a/CLAUDE.md @../../CLAUDE.md
    model chat "$(calls read '{"path":"other.ts"}')" "$(calls read '{"path":"src/a/b.ts"}')" \
        "$(calls spawn_agent '{"task":"judge","profile_id":"critic"}')" "$(says bad)" "$(says finished)"
    run -0 --separate-stderr agent -pn /go here
    [[ $output == finished && $stderr != *'From Claude Code'* ]]
    request() { sed -n "$1p" "$REQUESTS"; }
    [[ $(request 1) == *'critic: Judges'*'Look at here'* ]]
    [[ $(request 2) != *typed-rule* ]]
    [[ $(request 3) == *local-note*typed-rule* ]]
    [[ $(request 3 | jq .turns) != *top-note* ]]
    [[ $(request 4) == *be-harsh* ]]
}

@test "one line greets a user who can be asked, and says what was loaded" {
    put ~/.claude/commands/go.md Go
    put ~/.claude/settings.json '{"permissions": {"deny": ["Bash(rm *)", "Read(.env)"]}}'
    model chat '{"text":"hello"}'
    run -0 agent-loop <<<'{"type":"configure","can_ask":true}
{"type":"user","text":"hi"}'
    [[ $output == *'From Claude Code and Codex: 1 command, 2 rules; see'* ]]
}
