#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load ../support/common

FIRST_ID=11111111-2222-4333-8444-555555555555
SECOND_ID=99999999-2222-4333-8444-555555555555

shape() { agent-session show "$1" | jq -r 'select(.type != "session") | "\(.type):\(.text // .summary // .name // (.content | map(.text // .name) | join("+")))"' | paste -sd' '; }

claude_session() {
    mkdir -p ~/.claude/projects/p
    jq -nc --arg cwd "$1" '
        def line($id; $parent; $type; $message): {$type, uuid: $id, parentUuid: $parent, $cwd, $message, timestamp: "2026-01-01T00:00:00.000Z"};
        def call($id): {id: "m1", model: "claude-x", content: [{type: "tool_use", $id, name: "Read", input: {}}]};
        def result($id): {content: [{type: "tool_result", tool_use_id: $id, content: [{type: "text", text: "ok"}]}]};
        {type: "file-history-snapshot"},
        line("a"; null; "user"; {content: "first"}),
        line("b"; "a"; "assistant"; {id: "m1", content: [{type: "thinking", thinking: "hm", signature: "s"}]}),
        line("c"; "b"; "assistant"; call("t1")), line("d"; "c"; "user"; result("t1")),
        line("e"; "c"; "assistant"; call("t2")), line("f"; "e"; "user"; result("t2")),
        line("g"; "f"; "user"; {content: "abandoned"}),
        line("h"; "f"; "assistant"; {id: "m2", content: [{type: "text", text: "done"}]}),
        line("s"; null; "user"; {content: "side"}) + {isSidechain: true},
        line("i"; null; "system"; null) + {subtype: "compact_boundary"},
        line("j"; "i"; "user"; {content: "so far"}) + {isCompactSummary: true},
        line("k"; "j"; "user"; {content: "caveat"}) + {isMeta: true},
        line("l"; "k"; "user"; {content: "second"}),
        line("m"; "l"; "assistant"; {id: "m3", content: [{type: "text", text: "bye"}]})' >~/.claude/projects/p/$FIRST_ID.jsonl
    printf '{"torn' >>~/.claude/projects/p/$FIRST_ID.jsonl
}

codex_session() {
    mkdir -p ~/.codex/sessions/2026/01/02
    jq -nc --arg cwd "$1" '
        def item($payload): {timestamp: "2026-01-02T00:00:00.000Z", type: "response_item", $payload};
        def message($role; $text): item({type: "message", $role, content: [{type: "input_text", $text}]});
        item({$cwd}) + {type: "session_meta"},
        message("developer"; "rules"), message("user"; "<environment_context>x"), message("user"; "fix it"),
        item({type: "reasoning", encrypted_content: "x"}),
        item({type: "function_call", name: "shell", call_id: "c1", arguments: "{\"command\":[\"ls\"]}"}),
        item({type: "custom_tool_call", name: "apply_patch", call_id: "c2", input: "*** Begin Patch"}),
        item({type: "function_call_output", call_id: "c1", output: "a"}),
        item({type: "custom_tool_call_output", call_id: "c2", output: "b"}),
        message("assistant"; "fixed")' >~/.codex/sessions/2026/01/02/rollout-2026-01-02T00-00-00-$SECOND_ID.jsonl
}

@test "both programs' sessions come over once, each to its own folder, along the path that was kept" {
    mkdir "$SCRATCH/other"
    claude_session "$WORK"
    codex_session "$SCRATCH/other"
    run -0 agent import --dry-run
    [[ -z $(agent-session list) ]]
    run -0 agent import
    [[ $output == *"Claude Code's sessions: 1 imported"*"1 of other folders"* ]]
    [[ $(shape $FIRST_ID) == 'user:first assistant:Read+Read tool_result:Read tool_result:Read assistant:done compaction:so far user:second assistant:bye' ]]
    run -0 agent import --all
    [[ $output == *"1 imported before"*"Codex's sessions: 1 imported" ]]
    cd "$SCRATCH/other"
    [[ $(shape $SECOND_ID) == 'user:fix it assistant:shell+apply_patch tool_result:shell tool_result:apply_patch assistant:fixed' ]]
    model chat "$(says again)"
    run -0 --separate-stderr agent -pn --session $SECOND_ID more
    [[ $output == again && $(<"$REQUESTS") == *'fix it'*apply_patch*fixed*more* ]]
}

@test "Codex's archived sessions are found too, under a folder of any name, and compressed ones are counted" {
    export CODEX_HOME="$HOME/{a,b}[c]"
    codex_session "$WORK"
    mv ~/.codex "$CODEX_HOME"
    mkdir "$CODEX_HOME/archived_sessions"
    cp "$CODEX_HOME"/sessions/*/*/*/*.jsonl "$CODEX_HOME/archived_sessions/rollout-$FIRST_ID.jsonl"
    touch "$CODEX_HOME/archived_sessions/rollout-old.jsonl.zst"
    run -0 agent import
    [[ $output == *"Codex's sessions: 2 imported"*'1 compressed'* ]]
}

@test "Codex's config comes over without its secrets, and never over what is set" {
    mkdir ~/.codex
    cat >~/.codex/config.toml <<'TOML'
model = "gpt-x" # mine
model_provider = 'work'
model_reasoning_effort = "high"
sandbox_mode = "danger-full-access"
project_doc_fallback_filenames = [
  "TEAM.md",
]
[model_providers.work]
base_url = "https://llm.example.com/v1"
env_key = "WORK_KEY"
[mcp_servers."my.docs"]
command = "docs"
args = ["a\u00e9", '''b\''']
env = { MODE = "fast", API_TOKEN = "decoy" }
[mcp_servers.db]
url = "https://db.example.com"
disabled_tools = ["drop"]
[[skills.config]]
when = 2026-01-01 10:00:00Z
TOML
    config '# keep me' 'thinking: low'
    run -0 agent import
    [[ $output == *'kept yours: thinking'*'export API_TOKEN'*'sandbox_mode danger'*'not used: skills'* ]]
    [[ $(agent config get model) == work/gpt-x ]]
    [[ $(agent config get mcp.db.disabled) == true ]]
    saved=$(<"$CONFIG/config.yaml")
    [[ $saved == '# keep me'*'printenv WORK_KEY'*aé*'${API_TOKEN}'*TEAM.md* ]]
    [[ $saved != *decoy* ]]
    run -0 agent import
    [[ $(<"$CONFIG/config.yaml") == "$saved" ]]
    printf 'a = 1\nmodel = gpt\n' >~/.codex/config.toml
    run -1 agent import
    [[ $output == *'config.toml: line 2: a value is missing, or is text without quotes'* ]]
}
