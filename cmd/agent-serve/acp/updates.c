#include "acp/updates.h"

#include "acp/content.h"
#include "base/limits.h"
#include "base/mem.h"
#include "io/paths.h"
#include "rpc/rpc.h"
#include "text/text.h"

#define OUTPUT_SHOWN (8 * KIB)

enum { TITLE_BYTES = 200 };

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

static void on_text(struct updates *u, const struct item *item) {
    if (item->repeated)
        return;
    bool thought = item->kind == ITEM_THINKING || item->kind == ITEM_THINKING_DELTA;
    chunk(u, thought ? "agent_thought_chunk" : "agent_message_chunk", raw_inside(item->text));
    if (item->kind == ITEM_PLAN)
        chunk(u, "agent_message_chunk", span_of("\\n\\n"));
}

/* The editor has shown what it sent itself. */
static void on_user(struct updates *u, const struct item *item) {
    if (!item->past || item->from.ptr)
        return;
    chunk(u, "user_message_chunk", raw_inside(item->text));
    for (struct raw_walk w = raw_walk(item->images); raw_next(&w);) {
        content_emit_image(updates_begin(u, "user_message_chunk"), w.value);
        updates_end(u);
    }
}

/* The caller owns it. */
static char *call_id(const struct item_call *call) {
    auto_mem char *outer = call->parent ? call_id(call->parent) : NULL;
    return mem_format("%s%s%.*s", outer ? outer : "", outer ? "/" : "",
                      SPAN_ARG(raw_inside(call->id)));
}

static const char *call_kind(const struct item_call *call) {
    static const char *const kinds[][2] = {
        { "read", "read" },    { "write", "edit" },        { "edit", "edit" },
        { "bash", "execute" }, { "grep", "search" },       { "find", "search" },
        { "ls", "search" },    { "fetch", "fetch" },       { "terminal", "execute" },
        { "todo", "think" },   { "spawn_agent", "think" },
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (raw_is(call->name, kinds[i][0]))
            return kinds[i][1];
    return "other";
}

/* The absolute path that a built-in tool's call is about, which the caller owns; or NULL. */
static char *call_path(const struct updates *u, const struct item_call *call) {
    struct span path = raw_get(call->input, "path");
    bool about_it = path.ptr == call->subject.ptr && strcmp(call_kind(call), "other") != 0;
    auto_mem char *named = about_it ? raw_dup(path) : NULL;
    return named ? paths_resolve(u->workspace, named) : NULL;
}

static void emit_title(struct buf *out, const struct item_call *call) {
    auto_buf struct buf title = { 0 }, text = { 0 };
    struct span rest, first = { 0 };
    raw_text(&text, call->subject);
    rest = span_trim(buf_span(&text));
    span_split(&rest, '\n', &first);
    buf_puts(&title, call->parent ? "subagent: " : "");
    raw_text(&title, call->name);
    buf_puts(&title, first.len ? " " : "");
    plain_add(&title, utf8_head(first, TITLE_BYTES));
    buf_puts(&title, rest.len || first.len > TITLE_BYTES ? " …" : "");
    emit_text(out, "title", buf_span(&title));
}

static void on_call(struct updates *u, const struct item *item) {
    const struct item_call *call = item->call;
    auto_mem char *id = call_id(call), *path = call_path(u, call);
    int64_t line = raw_int(raw_get(call->input, "offset"), 0);
    struct buf *out = updates_begin(u, "tool_call");
    emit_str(out, "toolCallId", id);
    emit_title(out, call);
    emit_raw(out, "name", call->name);
    emit_str(out, "kind", call_kind(call));
    emit_str(out, "status", "pending");
    emit_raw(out, "rawInput", call->input);
    if (path) {
        emit_array(out, "locations");
        emit_object(out, NULL);
        emit_str(out, "path", path);
        if (line > 0)
            emit_int(out, "line", line);
        emit_object_end(out);
        emit_array_end(out);
    }
    updates_end(u);
}

static struct buf *begin_call_update(const struct updates *u, const char *id, const char *status) {
    struct buf *out = updates_begin(u, "tool_call_update");
    emit_str(out, "toolCallId", id);
    emit_str(out, "status", status);
    return out;
}

static void on_start(struct updates *u, const struct item *item) {
    auto_mem char *id = call_id(item->call);
    begin_call_update(u, id, "in_progress");
    updates_end(u);
}

static void on_output(struct updates *u, const struct item *item) {
    auto_mem char *id = call_id(item->call);
    auto_buf struct buf text = { 0 };
    buf_puts(&text, json_str(u->outputs, id));
    raw_text(&text, item->text);
    json_set(&u->outputs, id, json_of_text(utf8_tail(buf_span(&text), OUTPUT_SHOWN)));
    json_set(&u->unsent, id, jv_true());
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

static void on_result(struct updates *u, const struct item *item) {
    auto_mem char *id = call_id(item->call), *path = call_path(u, item->call);
    auto_buf struct buf diff = { 0 }, text = { 0 };
    raw_text(&diff, raw_get(item->details, "diff"));
    raw_text(&text, item->text);
    struct buf *out = begin_call_update(u, id, item->failed ? "failed" : "completed");
    emit_array(out, "content");
    if (diff.len && path)
        content_emit_diff(out, path, buf_span(&diff));
    else
        emit_output(out, buf_span(&text));
    for (struct raw_walk w = raw_walk(item->images); raw_next(&w);) {
        emit_object(out, NULL);
        emit_str(out, "type", "content");
        content_emit_image(out, w.value);
        emit_object_end(out);
    }
    emit_array_end(out);
    updates_end(u);
    json_set(&u->outputs, id, jv_invalid());
    json_set(&u->unsent, id, jv_invalid());
}

void updates_emit_asked_call(const struct updates *u, struct record question) {
    const struct item_call *call =
        transcript_find_call(&u->transcript, record_get(question, "call_id"));
    auto_mem char *id = call ? call_id(call) : NULL, *path = call ? call_path(u, call) : NULL;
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
    if (path && span_starts(buf_span(&detail), "--- "))
        content_emit_diff(u->out, path, buf_span(&detail));
    else if (detail.len)
        content_emit_code(u->out, buf_span(&detail));
    emit_array_end(u->out);
    emit_object_end(u->out);
}

/* The protocol knows no failed or skipped step, so the text says it. */
static void on_todos(struct updates *u, const struct item *item) {
    struct buf *out = updates_begin(u, "plan");
    emit_array(out, "entries");
    for (struct raw_walk w = raw_walk(item->tasks); raw_next(&w);) {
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
    updates_end(u);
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

static void on_catalog(struct updates *u, struct record r) {
    static const char own[] =
        "[{\"name\":\"compact\",\"description\":\"Summarise the older "
        "messages\",\"hint\":\"what to keep\"},"
        "{\"name\":\"plan\",\"description\":\"Plan a task, and change nothing "
        "until you approve\",\"hint\":\"the task\"}]";
    const struct span lists[] = { span_of(own), record_get(r, "commands") };
    emit_array(updates_begin(u, "available_commands_update"), "availableCommands");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (struct raw_walk w = raw_walk(lists[i]); raw_next(&w);)
            emit_command(u->out, w.value);
    emit_array_end(u->out);
    updates_end(u);
}

static void on_status(struct updates *u, const struct item *item) {
    (void)item;
    const struct transcript *t = &u->transcript;
    if (!t->context_window || t->context_tokens == u->used)
        return;
    struct buf *out = updates_begin(u, "usage_update");
    emit_int(out, "used", u->used = t->context_tokens);
    emit_int(out, "size", t->context_window);
    if (!t->spend.unpriced) {
        emit_object(out, "cost");
        emit_number(out, "amount", t->spend.cost);
        emit_str(out, "currency", "USD");
        emit_object_end(out);
    }
    updates_end(u);
}

static void on_other(struct updates *u, const struct item *item) {
    if (item->type == RECORD_CATALOG)
        on_catalog(u, item->record);
    if (item->type != RECORD_NAME)
        return;
    emit_raw(updates_begin(u, "session_info_update"), "title", record_get(item->record, "name"));
    updates_end(u);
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

static void on_notice(struct updates *u, const struct item *item) {
    tell(u, item->kind == ITEM_WARNING ? "warning" : "info", "", item->text);
}

/* A run's own failure answers the prompt instead. */
static void on_error(struct updates *u, const struct item *item) {
    if (item->type == RECORD_ERROR)
        tell(u, "error", "", record_get(item->record, "message"));
}

/* Nothing takes a chunk back, so the text that is void is at least set apart. */
static void on_retry(struct updates *u, const struct item *item) {
    if (item->repeated && u->shows_notices)
        chunk(u, "agent_message_chunk", span_of("\\n\\n"));
    tell(u, "warning", "Asking again: ", item->text);
}

static void on_compaction(struct updates *u, const struct item *item) {
    if (!item->past)
        tell(u, "info", "The older messages have been summarised.", (struct span){ 0 });
}

/* Of a subagent, only the calls are shown. */
static void show(void *context, const struct item *item) {
    static void (*const rows[ITEM_OTHER + 1])(struct updates * u, const struct item *item) = {
        [ITEM_USER] = on_user,           [ITEM_TEXT_DELTA] = on_text,
        [ITEM_THINKING_DELTA] = on_text, [ITEM_TEXT] = on_text,
        [ITEM_THINKING] = on_text,       [ITEM_PLAN] = on_text,
        [ITEM_CALL] = on_call,           [ITEM_CALL_STARTED] = on_start,
        [ITEM_CALL_OUTPUT] = on_output,  [ITEM_CALL_ENDED] = on_result,
        [ITEM_TODOS] = on_todos,         [ITEM_COMPACTION] = on_compaction,
        [ITEM_NOTICE] = on_notice,       [ITEM_WARNING] = on_notice,
        [ITEM_RETRY] = on_retry,         [ITEM_ERROR] = on_error,
        [ITEM_STATUS] = on_status,       [ITEM_OTHER] = on_other,
    };
    if (rows[item->kind] && (!item->parent || item->call))
        rows[item->kind](context, item);
}

void updates_record(struct updates *u, struct record r) {
    transcript_take(&u->transcript, r, show, u);
}

void updates_free(struct updates *u) {
    transcript_free(&u->transcript);
    jv_free(u->outputs);
    jv_free(u->unsent);
}
