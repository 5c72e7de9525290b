#include "acp/updates.h"

#include "acp/content.h"
#include "base/limits.h"
#include "base/mem.h"
#include "frames/turn.h"
#include "io/paths.h"
#include "record/call.h"
#include "rpc/rpc.h"
#include "text/text.h"

#define OUTPUT_SHOWN (8 * KIB)

enum { TITLE_BYTES = 200 };

/* One event on its way. parent is the id of the call that started a subagent, without quotes. */
struct step {
    struct updates *u;
    struct record r;
    struct span parent;
    bool stored; /* it is from the history */
};

struct buf *updates_begin(const struct updates *u, const char *kind) {
    rpc_notification(u->out, "session/update");
    emit_str(u->out, "sessionId", u->session_id);
    emit_object(u->out, "update");
    emit_str(u->out, "sessionUpdate", kind);
    return u->out;
}

void updates_end(const struct updates *u) {
    emit_object_end(u->out);
    rpc_end(u->out);
}

static void chunk(const struct updates *u, const char *kind, struct span escaped) {
    if (escaped.len == 0)
        return;
    content_emit_text(updates_begin(u, kind), escaped);
    updates_end(u);
}

static void on_text(const struct step *s) {
    s->u->said = true;
    chunk(s->u, "agent_message_chunk", raw_inside(record_get(s->r, "text")));
}

static void on_thinking(const struct step *s) {
    s->u->thought = true;
    chunk(s->u, "agent_thought_chunk", raw_inside(record_get(s->r, "text")));
}

static void on_user(const struct step *s) {
    struct span typed = record_get(s->r, "typed");
    if (!s->stored || record_get(s->r, "from").ptr)
        return;
    chunk(s->u, "user_message_chunk", raw_inside(typed.ptr ? typed : record_get(s->r, "text")));
    for (struct raw_walk w = raw_walk(record_get(s->r, "images")); raw_next(&w);) {
        content_emit_image(updates_begin(s->u, "user_message_chunk"), w.value);
        updates_end(s->u);
    }
}

/* The caller owns it. */
static char *call_id(const struct step *s) {
    return mem_format("%.*s%s%.*s", SPAN_ARG(s->parent), s->parent.ptr ? "/" : "",
                      SPAN_ARG(raw_inside(record_get(s->r, "id"))));
}

static const struct tool_row {
    const char *name, *kind, *subject;
} tools[] = {
    { "read", "read", "path" },           { "write", "edit", "path" },
    { "edit", "edit", "path" },           { "bash", "execute", "command" },
    { "grep", "search", "pattern" },      { "find", "search", "pattern" },
    { "ls", "search", "path" },           { "fetch", "fetch", "url" },
    { "terminal", "execute", "command" }, { "todo", "think", "op" },
    { "spawn_agent", "think", "task" },   { NULL, "other", "" },
};

static void emit_title(struct buf *out, const struct step *s, struct span name,
                       struct span subject) {
    auto_buf struct buf title = { 0 }, text = { 0 };
    struct span rest, first = { 0 };
    raw_text(&text, subject);
    rest = span_trim(buf_span(&text));
    span_split(&rest, '\n', &first);
    buf_puts(&title, s->parent.ptr ? "subagent: " : "");
    raw_text(&title, name);
    buf_puts(&title, first.len ? " " : "");
    plain_add(&title, utf8_head(first, TITLE_BYTES));
    buf_puts(&title, rest.len || first.len > TITLE_BYTES ? " …" : "");
    emit_text(out, "title", buf_span(&title));
}

static void on_call(const struct step *s) {
    auto_buf struct buf normal = { 0 };
    call_normalize(&normal, s->r.json);
    struct span name = raw_get(buf_span(&normal), "name"),
                input = raw_get(buf_span(&normal), "input");
    const struct tool_row *tool = tools;
    while (tool->name && !raw_is(name, tool->name))
        tool++;
    auto_mem char *id = call_id(s);
    auto_mem char *named =
        strcmp(tool->subject, "path") == 0 ? raw_dup(raw_get(input, "path")) : NULL;
    auto_mem char *path = named ? paths_resolve(s->u->workspace, named) : NULL;
    json_set(&s->u->paths, id, jv_string(path ? path : ""));
    struct buf *out = updates_begin(s->u, "tool_call");
    emit_str(out, "toolCallId", id);
    emit_title(out, s, name, raw_get(input, tool->subject));
    emit_raw(out, "name", name);
    emit_str(out, "kind", tool->kind);
    emit_str(out, "status", "pending");
    emit_raw(out, "rawInput", input);
    if (path) {
        emit_array(out, "locations");
        emit_object(out, NULL);
        emit_str(out, "path", path);
        if (raw_int(raw_get(input, "offset"), 0) > 0)
            emit_int(out, "line", raw_int(raw_get(input, "offset"), 0));
        emit_object_end(out);
        emit_array_end(out);
    }
    updates_end(s->u);
}

/* Calls are announced here, as some get a result and no tool_call record. */
static void on_assistant(const struct step *s) {
    struct updates *u = s->u;
    bool broken =
        raw_is(record_get(s->r, "stop"), "error") || raw_is(record_get(s->r, "stop"), "cancelled");
    for (struct raw_walk w = raw_walk(record_get(s->r, "content")); raw_next(&w);) {
        struct span type = raw_get(w.value, "type"), text = raw_inside(raw_get(w.value, "text"));
        if (raw_is(type, "tool_call") && !broken)
            on_call(&(struct step){ u, { .json = w.value }, s->parent });
        else if (raw_is(type, "text") && !u->said && !s->parent.ptr)
            chunk(u, "agent_message_chunk", text);
        else if (raw_is(type, "thinking") && !u->thought && !s->parent.ptr)
            chunk(u, "agent_thought_chunk", text);
    }
    if (raw_true(record_get(s->r, "plan")) && !s->parent.ptr)
        chunk(u, "agent_message_chunk", span_of("\\n\\n"));
    if (!s->parent.ptr)
        u->said = u->thought = false;
}

static struct buf *begin_call_update(const struct updates *u, const char *id, const char *status) {
    struct buf *out = updates_begin(u, "tool_call_update");
    emit_str(out, "toolCallId", id);
    emit_str(out, "status", status);
    return out;
}

static void on_start(const struct step *s) {
    auto_mem char *id = call_id(s);
    begin_call_update(s->u, id, "in_progress");
    updates_end(s->u);
}

static void on_output(const struct step *s) {
    auto_mem char *id = call_id(s);
    auto_buf struct buf text = { 0 };
    buf_puts(&text, json_str(s->u->outputs, id));
    raw_text(&text, record_get(s->r, "text"));
    json_set(&s->u->outputs, id, json_of_text(utf8_tail(buf_span(&text), OUTPUT_SHOWN)));
    json_set(&s->u->unsent, id, jv_true());
}

static void emit_output(struct buf *out, struct span text) {
    auto_buf struct buf plain = { 0 };
    plain_add(&plain, text);
    if (plain.len)
        content_emit_code(out, buf_span(&plain));
}

void updates_flush(struct updates *u) {
    for (struct json_walk w = json_walk(u->unsent); json_next(&w);) {
        emit_array(begin_call_update(u, w.key, NULL), "content");
        emit_output(u->out, span_of(json_str(u->outputs, w.key)));
        emit_array_end(u->out);
        updates_end(u);
    }
    jv_free(take_jv(&u->unsent));
}

static void on_result(const struct step *s) {
    struct updates *u = s->u;
    auto_mem char *id = call_id(s);
    const char *path = json_str(u->paths, id);
    if (!path)
        return;
    auto_buf struct buf diff = { 0 }, quoted = { 0 }, text = { 0 };
    raw_text(&diff, raw_get(record_get(s->r, "details"), "diff"));
    emit_quoted(&quoted, NULL, turn_result_text(s->r));
    raw_text(&text, buf_span(&quoted));
    struct buf *out =
        begin_call_update(u, id, raw_true(record_get(s->r, "is_error")) ? "failed" : "completed");
    emit_array(out, "content");
    if (diff.len && *path)
        content_emit_diff(out, path, buf_span(&diff));
    else
        emit_output(out, buf_span(&text));
    for (struct raw_walk w = raw_walk(record_get(s->r, "images")); raw_next(&w);) {
        emit_object(out, NULL);
        emit_str(out, "type", "content");
        content_emit_image(out, w.value);
        emit_object_end(out);
    }
    emit_array_end(out);
    updates_end(u);
    json_set(&u->paths, id, jv_invalid());
    json_set(&u->outputs, id, jv_invalid());
    json_set(&u->unsent, id, jv_invalid());
}

void updates_emit_asked_call(const struct updates *u, struct record question) {
    struct span asked = raw_inside(record_get(question, "call_id"));
    auto_mem char *nested = mem_format("/%.*s", SPAN_ARG(asked));
    const char *id = NULL, *path = "";
    for (struct json_walk w = json_walk(u->paths); !id && json_next(&w);) {
        if (span_is(asked, w.key) || span_ends(span_of(w.key), nested)) {
            id = w.key;
            path = json_span(w.value).ptr;
        }
    }
    auto_buf struct buf why = { 0 }, detail = { 0 };
    buf_add(&why, raw_inside(record_get(question, "title")));
    if (!raw_blank(record_get(question, "reason")))
        buf_printf(&why, "\\n\\n%.*s", SPAN_ARG(raw_inside(record_get(question, "reason"))));
    raw_text(&detail, record_get(question, "detail"));
    emit_object(u->out, "toolCall");
    if (id) {
        emit_str(u->out, "toolCallId", id);
    } else {
        emit_raw(u->out, "toolCallId", record_get(question, "id"));
        emit_raw(u->out, "title", record_get(question, "title"));
    }
    emit_array(u->out, "content");
    emit_object(u->out, NULL);
    emit_str(u->out, "type", "content");
    content_emit_text(u->out, buf_span(&why));
    emit_object_end(u->out);
    if (*path && span_starts(buf_span(&detail), "--- "))
        content_emit_diff(u->out, path, buf_span(&detail));
    else if (detail.len)
        content_emit_code(u->out, buf_span(&detail));
    emit_array_end(u->out);
    emit_object_end(u->out);
}

/* The protocol knows no failed or skipped step, so the text says it. */
static void on_todos(const struct step *s) {
    struct buf *out = updates_begin(s->u, "plan");
    emit_array(out, "entries");
    for (struct raw_walk w = raw_walk(record_get(s->r, "tasks")); raw_next(&w);) {
        struct span status = raw_get(w.value, "status");
        bool open = raw_is(status, "pending") || raw_is(status, "in_progress");
        auto_buf struct buf text = { 0 };
        buf_add(&text, raw_inside(raw_get(w.value, "text")));
        if (!open && !raw_is(status, "done"))
            buf_printf(&text, " (%.*s)", SPAN_ARG(raw_inside(status)));
        emit_object(out, NULL);
        emit_quoted(out, "content", buf_span(&text));
        emit_str(out, "priority", "medium");
        emit_raw(out, "status", open ? status : span_of("\"completed\""));
        emit_object_end(out);
    }
    emit_array_end(out);
    updates_end(s->u);
}

static void emit_command(struct buf *out, struct span command) {
    struct span name = raw_inside(raw_get(command, "name"));
    emit_object(out, NULL);
    emit_quoted(out, "name", span_skip(name, span_starts(name, "/")));
    emit_quoted(out, "description", raw_inside(raw_get(command, "description")));
    if (!raw_blank(raw_get(command, "hint"))) {
        emit_object(out, "input");
        emit_raw(out, "hint", raw_get(command, "hint"));
        emit_object_end(out);
    }
    emit_object_end(out);
}

static void on_catalog(const struct step *s) {
    static const char own[] = "[{\"name\":\"compact\",\"description\":\"Summarise the older "
                              "messages\",\"hint\":\"what to keep\"},"
                              "{\"name\":\"plan\",\"description\":\"Plan a task, and then carry it "
                              "out\",\"hint\":\"the task\"}]";
    const struct span lists[] = { span_of(own), record_get(s->r, "commands") };
    emit_array(updates_begin(s->u, "available_commands_update"), "availableCommands");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (struct raw_walk w = raw_walk(lists[i]); raw_next(&w);)
            emit_command(s->u->out, w.value);
    emit_array_end(s->u->out);
    updates_end(s->u);
}

static void on_status(const struct step *s) {
    int64_t used = raw_int(record_get(s->r, "context_tokens"), 0);
    struct span window = record_get(s->r, "context_window"), cost = record_get(s->r, "cost_usd");
    if (!window.ptr || used == s->u->used)
        return;
    struct buf *out = updates_begin(s->u, "usage_update");
    emit_int(out, "used", s->u->used = used);
    emit_raw(out, "size", window);
    if (raw_kind(cost) == RAW_NUMBER) {
        emit_object(out, "cost");
        emit_raw(out, "amount", cost);
        emit_str(out, "currency", "USD");
        emit_object_end(out);
    }
    updates_end(s->u);
}

static void on_name(const struct step *s) {
    emit_raw(updates_begin(s->u, "session_info_update"), "title", record_get(s->r, "name"));
    updates_end(s->u);
}

static void tell(const struct updates *u, const char *severity, const char *label,
                 struct span raw) {
    auto_buf struct buf text = { 0 };
    const char *gap = u->shows_notices ? "" : "\\n\\n";
    buf_printf(&text, "%s%s%.*s%s", gap, label, SPAN_ARG(raw_inside(raw)), gap);
    if (!u->shows_notices) {
        chunk(u, "agent_message_chunk", buf_span(&text));
        return;
    }
    emit_str(updates_begin(u, "notice"), "severity", severity);
    emit_quoted(u->out, "title", buf_span(&text));
    updates_end(u);
}

static void on_notice(const struct step *s) {
    tell(s->u, raw_is(record_get(s->r, "level"), "warning") ? "warning" : "info", "",
         record_get(s->r, "message"));
}

static void on_error(const struct step *s) {
    tell(s->u, "error", "", record_get(s->r, "message"));
}

/* Nothing takes a chunk back, so the text that is void is at least set apart. */
static void on_retry(const struct step *s) {
    if (s->u->said && s->u->shows_notices)
        chunk(s->u, "agent_message_chunk", span_of("\\n\\n"));
    s->u->said = s->u->thought = false;
    tell(s->u, "warning", "Asking again: ", record_get(s->r, "message"));
}

static void on_compaction(const struct step *s) {
    if (!s->stored)
        tell(s->u, "info", "The older messages have been summarised.", (struct span){ 0 });
}

static void dispatch(const struct step *s);

static void on_subagent(const struct step *s) {
    dispatch(&(struct step){ s->u, record_trust(record_get(s->r, "record")),
                             raw_inside(record_get(s->r, "id")) });
}

static void on_past(const struct step *s) {
    dispatch(&(struct step){ s->u, record_trust(record_get(s->r, "record")), .stored = true });
}

static const struct {
    const char *type;
    void (*translate)(const struct step *s);
    bool nested_too;
} rows[] = {
    { "text_delta", on_text },
    { "thinking_delta", on_thinking },
    { "user", on_user },
    { "assistant", on_assistant, true },
    { "tool_start", on_start, true },
    { "tool_delta", on_output, true },
    { "tool_result", on_result, true },
    { "subagent", on_subagent },
    { "past", on_past },
    { "todos", on_todos },
    { "catalog", on_catalog },
    { "status", on_status },
    { "name", on_name },
    { "notice", on_notice },
    { "error", on_error },
    { "retry", on_retry },
    { "compaction", on_compaction },
};

static void dispatch(const struct step *s) {
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (record_is(s->r, rows[i].type) && (rows[i].nested_too || !s->parent.ptr))
            rows[i].translate(s);
}

void updates_record(struct updates *u, struct record r) {
    dispatch(&(struct step){ u, r });
}

void updates_free(struct updates *u) {
    jv_free(u->paths);
    jv_free(u->outputs);
    jv_free(u->unsent);
}
