#include "hooks/claude.h"

#include <glob.h>

#include "base/mem.h"
#include "io/paths.h"
#include "text/text.h"

enum { STATUS_BLOCK = 2 };

struct spelling {
    const char *ours, *theirs;
};

static const struct spelling tools[] = {
    { "bash", "Bash" },         { "terminal", "Bash" },  { "read", "Read" },
    { "write", "Write" },       { "edit", "Edit" },      { "grep", "Grep" },
    { "find", "Glob" },         { "ls", "LS" },          { "fetch", "WebFetch" },
    { "spawn_agent", "Agent" }, { "todo", "TodoWrite" }, { 0 },
};

static const struct spelling parameters[] = {
    { "old_text", "old_string" },
    { "new_text", "new_string" },
    { "all", "replace_all" },
    { 0 },
};

static const struct spelling subagent_parameters[] = {
    { "task", "prompt" },
    { "profile_id", "subagent_type" },
    { 0 },
};

static const char *const events[EVENT_COUNT] = {
    [EVENT_TOOL_START] = "PreToolUse",     [EVENT_TOOL_END] = "PostToolUse",
    [EVENT_INPUT] = "UserPromptSubmit",    [EVENT_AGENT_START] = "UserPromptSubmit",
    [EVENT_MESSAGE_END] = "Stop",          [EVENT_SESSION_START] = "SessionStart",
    [EVENT_COMPACT] = "SessionStart",      [EVENT_SESSION_SHUTDOWN] = "SessionEnd",
    [EVENT_BEFORE_COMPACT] = "PreCompact", [EVENT_AGENT_END] = "Stop",
    [EVENT_SUBAGENT_END] = "SubagentStop",
};

static const char *respell(const struct spelling *table, const char *ours) {
    while (table->ours && strcmp(table->ours, ours) != 0)
        table++;
    return table->ours ? table->theirs : ours;
}

const char *claude_tool(const char *ours) {
    return respell(tools, ours);
}

/* After a compaction both PostCompact and SessionStart are due, each with its own subject. */
static bool has_trigger(const struct event *e, const char *name) {
    return e->id == EVENT_BEFORE_COMPACT || word_among(name, "PostCompact");
}

const char *claude_subject(const struct event *e, const char *name) {
    struct span reason = raw_get(buf_span(&e->arguments), "reason");
    if (e->id == EVENT_SESSION_START)
        return raw_is(reason, "startup") ? "startup" : raw_is(reason, "new") ? "clear" : "resume";
    if (e->id == EVENT_SESSION_SHUTDOWN)
        return raw_is(reason, "new") ? "clear" : "other";
    if (has_trigger(e, name))
        return raw_is(reason, "manual") ? "manual" : "auto";
    return e->id == EVENT_COMPACT ? "compact" : claude_tool(e->subject);
}

static bool ends_run(const struct event *e) {
    return e->id == EVENT_AGENT_END || e->id == EVENT_SUBAGENT_END;
}

static char *file_of(const struct event *e, const struct setup *setup) {
    auto_mem char *given = raw_dup(raw_get(event_input(e), "path"));
    const char *typed = given;
    while (span_starts(span_of(typed), "./"))
        typed += strlen("./");
    return typed ? paths_resolve(setup->cwd, typed) : NULL;
}

void claude_emit_input(struct buf *out, const struct event *e, const struct setup *setup) {
    const char *tool = claude_tool(e->subject);
    bool edits = strcmp(tool, "Edit") == 0, is_builtin = tool != e->subject;
    bool of_file = edits || strcmp(tool, "Read") == 0 || strcmp(tool, "Write") == 0;
    auto_mem char *path = is_builtin ? file_of(e, setup) : NULL;
    struct span input = event_input(e);
    emit_object(out, "tool_input");
    emit_str(out, of_file ? "file_path" : "path", path);
    for (struct raw_walk w = raw_walk(input); raw_next(&w);) {
        auto_mem char *key = raw_dup(w.key);
        if (!key || (path && strcmp(key, "path") == 0))
            continue;
        double seconds = raw_number(w.value, 0);
        if (is_builtin && strcmp(key, "timeout") == 0 && seconds > 0 && seconds < 1000)
            emit_int(out, key, (int64_t)(seconds * 1000));
        else
            emit_raw(out, edits ? respell(parameters, key) : key, w.value);
        if (strcmp(tool, "Agent") == 0 && respell(subagent_parameters, key) != key)
            emit_raw(out, respell(subagent_parameters, key), w.value);
    }
    emit_object_end(out);
}

static void emit_response(struct buf *out, const struct event *e, const struct setup *setup) {
    struct span response = raw_get(buf_span(&e->arguments), "tool_response");
    auto_mem char *path = file_of(e, setup);
    emit_object(out, "tool_response");
    emit_raw(out, strcmp(claude_tool(e->subject), "Bash") == 0 ? "stdout" : "content",
             raw_get(response, "content"));
    emit_str(out, "stderr", "");
    emit_str(out, "filePath", path);
    emit_bool(out, "success", !raw_true(raw_get(response, "is_error")));
    emit_object_end(out);
}

bool claude_is_due(const struct event *e, const char *name) {
    struct span response = raw_get(buf_span(&e->arguments), "tool_response");
    bool failed = raw_true(raw_get(response, "is_error"));
    return !name || e->id != EVENT_TOOL_END || failed == (strcmp(name, "PostToolUseFailure") == 0);
}

/* Our own session file, once there is one. */
static void emit_transcript(struct buf *out, const char *session) {
    auto_mem char *folder = paths_in(PLACE_STATE, "sessions");
    auto_mem char *pattern = mem_format("%s/*/%s.jsonl", folder, session ? session : "");
    __attribute__((cleanup(globfree))) glob_t found = { 0 };
    emit_str(out, "transcript_path",
             glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathv[0] : "/dev/null");
}

void claude_payload(const struct event *e, const char *name, const struct setup *setup,
                    struct buf *out) {
    const char *session = event_session(e, setup), *subject = claude_subject(e, name);
    const char *mode = settings_str(setup->settings, "permission_mode");
    struct span arguments = buf_span(&e->arguments);
    emit_object(out, NULL);
    emit_str(out, "session_id", session ? session : "");
    emit_transcript(out, session);
    emit_str(out, "cwd", setup->cwd);
    emit_str(out, "permission_mode",
             word_among(mode, "accept-edits") ? "acceptEdits"
             : word_among(mode, "plan")       ? mode
                                              : "default");
    emit_str(out, "hook_event_name", name ? name : events[e->id]);
    if (e->call_id) {
        emit_str(out, "tool_name", subject);
        emit_str(out, "tool_use_id", e->call_id);
        claude_emit_input(out, e, setup);
    } else {
        emit_raw(out, "prompt", raw_get(arguments, "prompt"));
        emit_raw(out, "last_assistant_message", raw_get(arguments, "response"));
    }
    if (e->id == EVENT_TOOL_END)
        emit_response(out, e, setup);
    if (name && strcmp(name, "PostToolUseFailure") == 0)
        emit_raw(out, "error", raw_get(raw_get(arguments, "tool_response"), "content"));
    if (e->id == EVENT_MESSAGE_END || ends_run(e))
        emit_bool(out, "stop_hook_active", raw_int(raw_get(arguments, "times_sent_back"), 0) > 0);
    if (has_trigger(e, name))
        emit_str(out, "trigger", subject);
    else if (e->id == EVENT_SESSION_START || e->id == EVENT_COMPACT)
        emit_str(out, "source", subject);
    else if (e->id == EVENT_SESSION_SHUTDOWN)
        emit_str(out, "reason", subject);
    emit_object_end(out);
}

/* The first of these raw strings that says anything. */
static void add_reason(struct buf *out, struct span said, struct span specific) {
    const struct span reasons[] = { raw_get(specific, "permissionDecisionReason"),
                                    raw_get(said, "reason"), raw_get(said, "stopReason") };
    for (size_t i = 0; i < COUNT_OF(reasons) && !out->len; i++)
        raw_text(out, reasons[i]);
}

static void add_update(struct buf *out, struct span update) {
    double timeout = raw_number(raw_get(update, "timeout"), 0);
    emit_object(out, NULL);
    emit_members(out, update, (const char *[]){ timeout >= 1000 ? "timeout" : NULL, NULL });
    if (timeout >= 1000 && timeout < 1e15)
        emit_int(out, "timeout", (int64_t)timeout / 1000);
    emit_object_end(out);
}

struct verdict claude_verdict(const struct event *e, int status, struct span out,
                              struct span errors) {
    auto_buf struct buf scratch = { 0 };
    struct span text = span_trim(utf8_without_bom(out)), said = text;
    if (!span_starts(said, "{") || check_json(&said, &scratch, &(struct error){ 0 }) < 0)
        said = (struct span){ 0 };
    struct span specific = raw_get(said, "hookSpecificOutput");
    struct span permission = raw_get(specific, "permissionDecision");
    struct span update = raw_get(specific, "updatedInput"), decision = raw_get(said, "decision");
    struct verdict v = { .kind = VERDICT_ALLOW };
    raw_text(&v.notice, raw_get(said, "systemMessage"));
    raw_text(&v.context, raw_get(specific, "additionalContext"));
    /* At the end of a run a block means "go on", and this means the opposite. */
    if (ends_run(e) && span_is(raw_get(said, "continue"), "false")) {
        raw_text(&v.notice, raw_get(said, "stopReason"));
        return v;
    }
    v.approves = raw_is(permission, "allow") || raw_is(decision, "approve");
    if (status == STATUS_BLOCK || raw_is(decision, "block") || raw_is(decision, "deny") ||
        raw_is(permission, "deny") || span_is(raw_get(said, "continue"), "false")) {
        /* After a call it is too late to block, and the model is told the reason. */
        struct buf *reason = e->id == EVENT_TOOL_END ? &v.context : &v.text;
        auto_buf struct buf why = { 0 };
        buf_add(&why, status == STATUS_BLOCK ? span_trim(errors) : span_of(""));
        add_reason(&why, said, specific);
        buf_puts(reason, reason->len ? "\n" : "");
        buf_add(reason, buf_span(&why));
        v.kind = e->id == EVENT_TOOL_END ? VERDICT_ALLOW : VERDICT_BLOCK;
        return v;
    }
    if (!said.ptr && (status != 0 || span_starts(text, "{"))) {
        v.kind = VERDICT_BROKEN;
        if (status)
            verdict_explain(status, &v.text);
        else
            buf_puts(&v.text, "its answer is not valid JSON");
        return v;
    }
    const char *name = events[e->id] ? events[e->id] : "";
    if (!said.ptr && (strcmp(name, "UserPromptSubmit") == 0 || strcmp(name, "SessionStart") == 0))
        buf_add(&v.context, text);
    if (raw_is(permission, "ask") || raw_is(permission, "defer")) {
        add_reason(&v.question, said, specific);
        buf_puts(&v.question, v.question.len ? "" : "a hook asks for that");
    }
    if (e->id == EVENT_TOOL_START && raw_kind(update) == RAW_OBJECT) {
        v.kind = VERDICT_REWRITE;
        add_update(&v.text, update);
    }
    return v;
}
