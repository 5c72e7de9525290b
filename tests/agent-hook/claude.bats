#!/usr/bin/env bats
# shellcheck disable=SC2016 # the hooks' commands are not for this shell
load ../support/common
load stage

prepare() { mkdir .claude "$HOME/.claude"; }

# hook FILE EVENT MATCHER COMMAND [MORE]: adds one, with the members of the object MORE.
hook() {
    [[ -f $1 ]] || echo '{}' >"$1"
    jq --arg e "$2" --arg m "$3" --arg c "$4" --argjson more "${5:-null}" \
        '.hooks[$e] += [{matcher: $m, hooks: [{type: "command", command: $c} + $more]}]' "$1" >"$SCRATCH/next"
    mv "$SCRATCH/next" "$1"
}
passed() { holds "map(select(.type == \"tool_call\").id) | join(\" \") == \"$1\""; }

@test "a project's deny and ask rules hold at once, and its allow rules wait for trust" {
    config 'permission_mode: ask' "permissions: {allow: [{tool: bash, command: 'git *'}, fetch, 'mcp__*', spawn_agent, edit]}"
    jq -n '.permissions = {allow: ["Bash(npm run test:*)", "Edit(/src/**)"], ask: ["Bash(git commit *)"],
        deny: ["Bash(git push:*)", "Read(./.env)", "Read(secrets/**)", "Edit(/dist/**)", "Read(//etc/hostname)", "Read(~/notes)",
            "WebFetch(domain:*.example.com)", "mcp__db", "Agent(Explore)"]}' >.claude/settings.json
    refused=("$(call a bash '{"command":"git -C . push"}')" "$(call b bash '{"command":"git commit -m x"}')"
        "$(call c read '{"path":".env"}')" "$(call d edit '{"path":".env"}')" "$(call e read '{"path":"a/secrets/k"}')"
        "$(call f edit '{"path":"dist/a"}')" "$(call g read '{"path":"/etc/hostname"}')" "$(call h read '{"path":"~/notes/a"}')"
        "$(call i fetch '{"url":"https://a.example.com"}')" "$(call j mcp__db__drop '{}')" "$(call k spawn_agent '{"profile":"explore"}')")
    others=("$(call l bash '{"command":"git status"}')" "$(call m edit '{"path":"a/dist/a"}')" "$(call n mcp__db2__get '{}')"
        "$(call o bash '{"command":"npm run test -- x && git log"}')" "$(call p write '{"path":"src/a"}')")
    filter "${refused[@]}" "${others[@]}"
    passed 'l m n'
    holds '.[0].content | test("settings.json has the deny rule Bash\\(git push")'
    run -0 agent-hook -N < <(printf '%s\n' "${refused[@]}")
    passed ''
    agent trust
    filter "${refused[@]}" "${others[@]}"
    passed 'l m n o p'
    config 'claude_settings: false'
    filter "${refused[0]}"
    passed a
}

@test "settings are read however they were saved, and a broken file is never dropped in silence" {
    rules=$'{\r\n"permissions": {"deny": ["Bash(rm\xc2\xa0*)"]}\r\n}\r\n'
    for encoding in UTF-8 UTF-16LE; do
        printf '\xef\xbb\xbf%s' "$rules" | iconv -t $encoding >"$HOME/.claude/settings.json"
        filter "$(call a bash '{"command":"rm x"}')"
        passed ''
    done
    mv "$HOME/.claude" "$HOME/moved"
    CLAUDE_CONFIG_DIR=$HOME/moved filter "$(call a bash '{"command":"rm x"}')"
    passed ''
    echo '{"permissions": {"deny": ["Bash",]}}' >.claude/settings.local.json
    mkfifo .claude/settings.json
    model chat "$(says ok)"
    run -0 agent-hook < <(call a ls '{}')
    [[ $output == *"no rule in it holds"* ]]
    run -0 agent -pn hi
    [[ $output == *"settings.local.json is not read, and no rule in it holds"* ]]
}

@test "a guard gets Claude Code's payload and exit statuses, waits for trust, and is pinned" {
    git init -q; mkdir sub
    printf '#!/bin/sh\ntee %s | jq -r .tool_input.command | grep -q rm && echo no rm >&2 && exit 2\nexit 1\n' "$SCRATCH/seen" >.claude/guard
    chmod +x .claude/guard
    hook .claude/settings.json PreToolUse 'Bash|Write' '"$CLAUDE_PROJECT_DIR"/.claude/guard'
    cd sub
    filter "$(call a bash '{"command":"rm x"}')"
    passed a
    agent trust
    filter "$(call a bash '{"command":"rm x"}')" "$(call b terminal '{"command":"rm x"}')" "$(call c todo '{"command":"rm"}')" \
        "$(call d write '{"path":"./f","content":"x"}')"
    passed 'c d'
    holds '.[0].content == "Blocked by user policy: no rm"'
    # shellcheck disable=SC2154 # run sets stderr
    [[ $stderr == *"exited with status 1"* ]]
    holds ".[0] | .hook_event_name == \"PreToolUse\" and .tool_name == \"Write\" and .tool_use_id == \"d\"
        and .tool_input == {file_path: \"$PWD/f\", content: \"x\"}" "$SCRATCH/seen"
    echo 'exit 0' >../.claude/guard
    filter "$(call a bash '{"command":"rm x"}')"
    holds '.[0].content | test("changed since it was pinned")'

    config "hooks: {tool_execution_start: [\"jq -r .tool_input.old_string >&2; exit 2\"]}"
    filter "$(call a edit '{"path":"f","old_text":"seen"}')"
    holds '.[0].content == "Blocked by user policy: seen"'
}

@test "answers in JSON deny, ask and rewrite, and a timeout does not block" {
    file=$HOME/.claude/settings.json
    says() { echo "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",$1}}'"; }
    hook "$file" PreToolUse Read "$(says '"permissionDecision":"deny","permissionDecisionReason":"why"')"
    hook "$file" PreToolUse 'Gl.b' "$(says '"permissionDecision":"ask","permissionDecisionReason":"doubt"')"
    hook "$file" PreToolUse Bash "$(says '"updatedInput":{"command":"new","timeout":5000},"additionalContext":"mind"')" '{"if":"Bash(old *)"}'
    hook "$file" PreToolUse LS sleep '{"args":["30"],"timeout":0.01}'
    hook "$file" PreToolUse Grep 'exit 2' '{"async":true}'
    filter "$(call a read '{}')" "$(call b find '{}')" "$(call c bash '{"command":"old"}')" "$(call d bash '{"command":"ls"}')" \
        "$(call e ls '{}')" "$(call f grep '{}')"
    passed 'c d e f'
    holds '(.[0].content | endswith("why")) and (.[1].content | test("approval \\(doubt"))
        and .[2].input == {command: "new", timeout: 5} and (.[2].note | endswith("mind")) and .[3].input.command == "ls"'
}

@test "hooks tell the model at the start, with a prompt and after a call, whose diff stays whole" {
    file=$HOME/.claude/settings.json
    hook "$file" SessionStart startup 'echo branch-is-main'
    hook "$file" SessionStart resume 'echo not-now'
    hook "$file" UserPromptSubmit ignored 'jq -r "\"about-\" + .prompt"'
    hook "$file" PostToolUse 'Edit|MultiEdit' 'jq -r "\"lint \" + .tool_input.file_path" >&2; exit 2'
    hook "$file" Stop '' "jq -r .last_assistant_message >$SCRATCH/last"
    printf 'top\nold\n' >f
    model chat "$(calls edit '{"path":"f","old_text":"old","new_text":"new"}')" "$(says finished)"
    run -0 agent -pn --output ndjson go
    holds 'map(select(.type == "tool_result"))[0] | (.is_error | not) and (.details.diff | test("top"))'
    head -1 "$REQUESTS" | grep branch-is-main | grep -q about-go
    grep -qF "lint $WORK/f" "$REQUESTS"
    run ! grep -q not-now "$REQUESTS"
    [[ $(<"$SCRATCH/last") == finished ]]
}

@test "trust in a project's other files neither covers Claude Code's settings nor falls with them" {
    mkdir .agent; echo 'permissions: {deny: [ls]}' >.agent/config.yaml
    agent trust
    jq 'del(.own_digest)' "$STATE"/trust/*/decision.json >../old; cp ../old "$STATE"/trust/*/decision.json
    for _ in as-version-1-stored-it as-it-is-stored-now; do
        hook .claude/settings.local.json PreToolUse Read 'exit 2'
        filter "$(call a ls '{}')" "$(call b read '{}')"
        passed b
        run -3 agent trust show
        agent trust
        filter "$(call a ls '{}')" "$(call b read '{}')"
        passed ''
    done
}

@test "MCP servers come from the user's file, and doctor lists what was taken and what was not" {
    jq -n --arg work "$WORK" '{oauthAccount: "decoy", mcpServers: {all: {command: "a"}, off: {command: "b"}, old: {type: "sse", url: "x"}},
        projects: {($work): {mcpServers: {mine: {command: "local"}}, disabledMcpServers: ["off"]},
            "/other": {mcpServers: {theirs: {command: "c"}}}}}' >"$HOME/.claude.json"
    echo '{"mcpServers": {"mine": {"command": "shared"}, "all": {"command": "shared"}}}' >.mcp.json
    [[ $(agent config get -a mcp.mine.command) == local ]]
    [[ $(agent config get -a mcp.all.command) == shared ]]
    echo '{"model": "opus", "permissions": {"deny": ["WebSearch", "Read(.env)"], "additionalDirectories": ["/srv"]}}' >.claude/settings.json
    hook .claude/settings.json Notification '' true
    hook .claude/settings.json PreCompact '' true
    hook .claude/settings.json PreToolUse '' true '{"type":"prompt"}'
    run agent doctor --offline
    for said in '.claude.json: 3 MCP servers taken' 'server old' 'settings.json: 1 rule taken' 'deny WebSearch' 'not used: model' \
        'folder /srv' 'Notification hooks' 'stop a compaction' 'a PreToolUse hook' '1 of its hooks'; do
        [[ $output == *"$said"* ]]
    done
    run -0 agent config show
    [[ $output == *"Claude Code's files"* && $output != *decoy* && $output != *theirs* ]]
}

@test "a Stop hook sends the model back once, a failure has its own event, and a bare deny hides its tool" {
    file=$HOME/.claude/settings.json
    echo '{"permissions": {"deny": ["WebFetch"]}, "env": {"MODE": "quick", "ANTHROPIC_API_KEY": "decoy"}}' >"$file"
    hook "$file" Stop '' 'jq -e .stop_hook_active >/dev/null || { echo run-the-tests >&2; exit 2; }'
    hook "$file" Stop '' "jq -r .transcript_path >$SCRATCH/path; echo '{\"continue\": false}'"
    for event in PostToolUse PostToolUseFailure; do hook "$file" $event '' "jq -r '.hook_event_name + .tool_name' >>$SCRATCH/events"; done
    model chat "$(calls read '{"path":"gone"}')" "$(calls bash '{"command":"echo is-$MODE-$ANTHROPIC_API_KEY."}')" "$(says early)" "$(says finished)"
    run -0 --separate-stderr agent -pn go
    [[ $output == finished ]]
    tail -1 "$REQUESTS" | grep run-the-tests | grep -qF is-quick-.
    [[ $(paste -sd' ' "$SCRATCH/events") == 'PostToolUseFailureRead PostToolUseBash' ]]
    [[ $(<"$SCRATCH/path") == "$(agent-session path)" ]]
    run ! grep -qE '"name": ?"fetch"' "$REQUESTS"
}

@test "a hook's allow skips the question of defaultMode, but not that of a rule" {
    echo '{"permissions": {"defaultMode": "default", "ask": ["Bash(rm *)"]}}' >"$HOME/.claude/settings.json"
    hook "$HOME/.claude/settings.json" PreToolUse Bash "echo '{\"hookSpecificOutput\": {\"permissionDecision\": \"allow\"}}'"
    filter "$(call a bash '{"command":"make"}')" "$(call b bash '{"command":"rm x"}')" "$(call c write '{"path":"f"}')"
    passed a
    config 'permission_mode: auto'
    filter "$(call c write '{"path":"f"}')"
    passed c
}

@test "Codex's hooks.json is read, SubagentStop sends a subagent back, and PostCompact has its trigger" {
    mkdir "$HOME/.codex" .codex
    file=$HOME/.claude/settings.json
    hook "$HOME/.codex/hooks.json" PreToolUse Bash 'grep -q mine || exit 0; echo not-mine >&2; exit 2'
    hook .codex/hooks.json PreToolUse Bash 'grep -q ours || exit 0; echo not-ours >&2; exit 2'
    both=("$(call a bash '{"command":"echo mine"}')" "$(call b bash '{"command":"echo ours"}')")
    filter "${both[@]}"
    passed b
    agent trust
    filter "${both[@]}"
    passed ''

    hook "$file" SubagentStop critic 'jq -e .stop_hook_active >/dev/null || { echo look-again >&2; exit 2; }'
    for trigger in manual auto; do
        hook "$file" PostCompact $trigger "jq -r '[.hook_event_name, .trigger, .permission_mode] | @sh' >>$SCRATCH/events"
    done
    model chat "$(calls spawn_agent '{"task":"look","profile_id":"explore"}')" "$(says early)" \
        '{"match":"look-again","text":"late"}' '{"match":"late","text":"finished"}' "$(says summary)"
    config 'context_window: 16000'
    run -0 --separate-stderr agent -pn "$(seq 4000)"
    [[ $output == finished ]]
    agent -pnc --permission-mode accept-edits /compact
    [[ $(<"$SCRATCH/events") == "'PostCompact' 'manual' 'acceptEdits'" ]]
    run agent doctor --offline
    [[ $output == *'the matcher critic of SubagentStop'* ]]
}
