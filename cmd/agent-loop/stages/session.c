#include "stages/session.h"

#include "base/limits.h"
#include "base/mem.h"
#include "base/version.h"

static void set_name(struct session *s, struct span raw) {
    free(s->name);
    s->name = raw_dup(raw);
}

static void set_todos(struct session *s, struct span tasks) {
    if (raw_kind(tasks) != RAW_ARRAY)
        return;
    jv_free(s->todos);
    s->todos = json_of_raw(tasks);
}

void session_emit_todos(struct buf *out, const struct session *s) {
    if (json_length(s->todos) == 0)
        return;
    emit_record(out, "todos");
    emit_jv(out, "tasks", s->todos);
    emit_end(out);
}

/* With no file, memory is the only way back to them. */
static void keep_cleared(struct session *s, struct record cut) {
    int64_t leaving = (int64_t)s->context.count - raw_int(record_get(cut, "kept"), 0);
    for (int64_t i = 0; i < leaving; i++)
        s->cleared_bytes +=
            held_append(&s->cleared, 0, s->context.messages[i].record.json)->record.json.len;
    while (s->cleared_bytes > 16 * MIB) {
        s->cleared_bytes -= s->cleared.first->record.json.len;
        free(held_take(&s->cleared, s->cleared.first));
    }
}

/* For what was just stored, and for what is read back. */
static void absorb(struct session *s, struct record r) {
    context_take(&s->context, r);
    if (record_is(r, "user")) {
        inbox_remember(s->inbox, r);
    } else if (record_is(r, "tool_result")) {
        stages_note_seen(s->stages, r.json, !s->opening);
    } else if (record_has(r, TRAIT_CUT)) {
        s->forgettings += raw_true(record_get(r, "forgot"));
        if (s->opening)
            stages_note_seen(s->stages, r.json, false);
        struct span state = record_get(r, "state");
        set_todos(s, raw_get(state, "todos"));
        if (raw_get(state, "name").ptr)
            set_name(s, raw_get(state, "name"));
    } else if (record_is(r, "todos")) {
        set_todos(s, record_get(r, "tasks"));
        s->todos_version += !s->opening;
    } else if (record_is(r, "name")) {
        set_name(s, record_get(r, "name"));
    }
}

static void take_effect(struct session *s, struct record r) {
    if (record_is(r, "audit"))
        return;
    if (record_has(r, TRAIT_CUT)) {
        emit_object(&s->core->events, NULL);
        emit_members(&s->core->events, r.json, (const char *[]){ "records", "details", NULL });
        emit_end(&s->core->events);
        if (!session_saves(s))
            keep_cleared(s, r);
    } else if (!record_is(r, "settings")) { /* clients have them from the status */
        record_forward(&s->core->events, r);
    }
    if (record_is(r, "assistant"))
        session_forget_deltas(s);
    absorb(s, r);
}

void session_show_delta(struct session *s, struct record delta) {
    record_forward(&s->core->events, delta);
    buf_add(record_is(delta, "text_delta") ? &s->text : &s->thinking,
            raw_inside(record_get(delta, "text")));
}

void session_forget_deltas(struct session *s) {
    buf_free(&s->thinking);
    buf_free(&s->text);
}

static void enter(struct session *s, struct record header) {
    if (!s->core->setup.session_id || !raw_is(record_get(header, "id"), s->core->setup.session_id))
        change_clear(&s->core->change);
    s->audited = 0;
    free(s->core->setup.session_id);
    s->core->setup.session_id = raw_dup(record_get(header, "id"));
    buf_resize(&s->header, 0);
    record_forward(&s->header, header);
    record_forward(&s->core->events, header);
    set_name(s, record_get(header, "name"));
    s->has_file = !raw_true(record_get(header, "created"));
    s->entered = true;
    s->forgettings++;
    s->written_at =
        s->core->now - 1000 * (raw_int(record_get(header, "idle_seconds"), 0) % INT32_MAX);
    held_clear(&s->cleared);
    s->cleared_bytes = 0;
    context_clear(&s->context);
    stages_note_seen(s->stages, (struct span){ 0 }, false);
    if (json_length(s->todos))
        buf_puts(&s->core->events, "{\"type\":\"todos\",\"tasks\":[]}\n");
    jv_free(take_jv(&s->todos));
}

void session_choose(struct session *s, struct span fields) {
    buf_resize(&s->target, 0);
    emit_record(&s->target, "open");
    if (!raw_get(fields, "mode").ptr)
        emit_str(&s->target, "mode", "new");
    emit_members(&s->target, fields, (const char *[]){ "type", NULL });
    emit_end(&s->target);
}

static void ask(struct session *s, unsigned client, struct span line) {
    record_forward(stage_out(s->stages, STAGE_SESSION),
                   held_append(&s->asked, client, line)->record);
}

void session_open(struct session *s) {
    if (!s->core->is_child) {
        s->switching = s->opening = true;
        ask(s, 0, buf_span(&s->target));
        return;
    }
    /* A subagent is never saved, and has its parent's id. */
    auto_buf struct buf header = { 0 };
    emit_record(&header, "session");
    emit_int(&header, "version", PROTOCOL_VERSION);
    emit_str(&header, "id", s->core->setup.session_id);
    emit_str(&header, "cwd", s->core->setup.cwd);
    emit_end(&header);
    enter(s, record_in(&header));
    s->open = true;
}

void session_restore(struct session *s, struct record r) {
    s->opening = true;
    absorb(s, r);
    s->opening = false;
}

bool session_saves(const struct session *s) {
    return !s->core->is_child && settings_true(s->core->setup.settings, "save");
}

void session_add(struct session *s, struct span line) {
    auto_buf struct buf charged = { 0 };
    if (usage_sum(s->owed.usage) && record_is(record_trust(span_trim(line)), "user")) {
        emit_object(&charged, NULL);
        emit_members(&charged, span_trim(line), NULL);
        spend_emit(&charged, "cost_usd", s->owed);
        emit_end(&charged);
        line = buf_span(&charged);
        s->owed = (struct spend){ 0 };
    }
    if (!session_saves(s)) {
        take_effect(s, record_trust(span_trim(line)));
    } else if (!s->open) {
        core_fail(s->core, ERR_STAGE, "no session is open; send a message, or open one");
        inbox_report_unsent(s->inbox, record_trust(line));
    } else {
        ask(s, 0, line);
        s->unstored++;
    }
}

void session_load_cleared(struct session *s) {
    if (!session_saves(s) || !s->open)
        return;
    held_clear(&s->cleared);
    s->loading = true;
    ask(s, 0, span_of("{\"type\":\"history\"}"));
}

void session_unload_cleared(struct session *s) {
    if (session_saves(s))
        held_clear(&s->cleared);
}

void session_begin_cut(struct buf *out, const struct session *s, const char *type, size_t cut,
                       struct spend spend) {
    const struct context *c = &s->context;
    struct spend dropped = c->carried;
    spend_add(&dropped, spend);
    for (size_t i = 0; i < cut; i++)
        spend_add(&dropped, c->messages[i].spend);
    emit_record(out, type);
    emit_int(out, "kept", (int64_t)(c->count - cut));
    emit_int(out, "turns", context_turns(c, cut));
    emit_object(out, "state");
    emit_str(out, "name", s->name);
    emit_jv(out, "todos", s->todos);
    spend_emit(out, "cost_usd", dropped);
    emit_object_end(out);
    emit_object(out, "details");
    stages_emit_seen(out, s->stages);
    emit_object_end(out);
}

void session_open_calls(const struct session *s, struct held_list *out) {
    const struct context_message *all = s->context.messages;
    size_t results = s->context.count;
    while (results > 0 && all[results - 1].type == RECORD_TOOL_RESULT)
        results--;
    if (results == 0 || all[results - 1].type != RECORD_ASSISTANT)
        return;
    struct record reply = all[results - 1].record;
    if (reply_is_broken(record_get(reply, "stop")))
        return;
    for (struct raw_walk w = raw_walk(record_get(reply, "content")); raw_next(&w);) {
        struct span id = raw_get(w.value, "id");
        /* A damaged call with no id can have no result; the stream stage stands in for it. */
        if (raw_is(raw_get(w.value, "type"), "tool_call") && raw_kind(id) == RAW_STRING &&
            !held_find(out, "id", id))
            held_append(out, 0, w.value);
    }
    for (size_t i = results; i < s->context.count; i++)
        free(held_take(out, held_find(out, "id", record_get(all[i].record, "id"))));
}

void session_fail_open_calls(struct session *s, const char *message) {
    struct held_list open = { 0 };
    session_open_calls(s, &open);
    for (const struct held *call = open.first; call; call = call->next) {
        auto_buf struct buf result = { 0 };
        record_failed_call(&result, call->record.json, message);
        session_add(s, buf_span(&result));
    }
    held_clear(&open);
}

/* An unsaved session's context is all the history that it has. */
static void emit_context_as_history(struct buf *out, const struct context *c) {
    for (size_t i = 0; i < c->count; i++) {
        emit_record(out, "past");
        emit_raw(out, "record", c->messages[i].record.json);
        emit_end(out);
    }
    record_bare(out, "history_end");
}

void session_query(struct session *s, unsigned client, struct record r) {
    static const struct error unnamed = { ERR_INPUT,
                                          "naming a session needs an open one, and a \"name\"" };
    if (record_is(r, "sync"))
        held_append(&s->asked, client, r.json);
    else if (record_is(r, "name") && raw_kind(record_get(r, "name")) == RAW_STRING && s->open)
        session_add(s, r.json);
    else if (record_is(r, "name"))
        record_error(core_private(s->core, client), &unnamed);
    else if (record_is(r, "history") && !session_saves(s) && !record_get(r, "id").ptr)
        emit_context_as_history(core_private(s->core, client), &s->context);
    else
        ask(s, client, r.json);
}

static void answered(struct session *s) {
    s->complaint.kind = ERR_NONE;
    free(held_take(&s->asked, s->asked.first));
}

unsigned session_next_sync(struct session *s) {
    const struct held *first = s->asked.first;
    unsigned client = first && record_is(first->record, "sync") ? first->peer : 0;
    if (client)
        answered(s);
    return client;
}

static void name_as_asked(struct session *s) {
    struct span name = raw_get(buf_span(&s->target), "name");
    if (raw_inside(name).len == 0)
        return;
    auto_buf struct buf line = { 0 };
    emit_record(&line, "name");
    emit_raw(&line, "name", name);
    emit_end(&line);
    session_add(s, buf_span(&line));
}

static void take_opening(struct session *s, struct record r) {
    if (record_is(r, "session")) {
        enter(s, r);
    } else if (record_is(r, "error")) {
        record_to_error(r, &s->complaint);
    } else if (!record_is(r, "opened")) {
        absorb(s, r);
    } else {
        s->opening = s->switching = false;
        if (!raw_true(record_get(r, "failed"))) {
            s->open = true;
            name_as_asked(s);
        } else if (s->complaint.kind != ERR_NONE) {
            core_fail_with(s->core, &s->complaint);
        } else {
            core_fail(s->core, ERR_STAGE, "the session stage could not open the session");
        }
        if (s->open)
            session_emit_todos(&s->core->events, s);
        answered(s);
    }
}

static void take_receipt(struct session *s, struct record asked, struct record r) {
    struct error err;
    s->unstored--;
    if (record_is(r, "stored")) {
        s->has_file = true;
        take_effect(s, asked);
    } else {
        record_to_error(r, &err);
        if (core_failed(s->core) && s->core->failure.kind != err.kind)
            record_error(&s->core->events, &err); /* an activity reports only its first failure */
        core_fail_with(s->core, &err);
        inbox_report_unsent(s->inbox, asked);
    }
    answered(s);
}

/* The history ends with the messages that are still in the context. */
static void take_history(struct session *s, struct record r) {
    struct span past = record_get(r, "record");
    if (past.ptr && record_is_message(record_trust(past)))
        held_append(&s->cleared, 0, past);
    if (!record_is(r, "history_end"))
        return;
    struct held_list all = s->cleared;
    size_t count = 0;
    for (const struct held *h = all.first; h; h = h->next)
        count++;
    s->cleared = (struct held_list){ 0 };
    for (; count > s->context.count; count--) {
        held_append(&s->cleared, 0, all.first->record.json);
        free(held_take(&all, all.first));
    }
    held_clear(&all);
    s->loading = false;
    answered(s);
}

bool session_take(struct session *s, struct record r) {
    const struct held *asked = s->asked.first;
    if (!asked || record_is(r, "notice"))
        return false;
    if (record_is(asked->record, "open")) {
        take_opening(s, r);
    } else if (asked->peer) {
        record_forward(core_private(s->core, asked->peer), r);
        if (record_is(r, "history_end") || record_is(r, "sessions"))
            answered(s);
    } else if (record_is(asked->record, "history")) {
        take_history(s, r);
    } else if (record_is(r, "stored") || record_is(r, "error")) {
        take_receipt(s, asked->record, r);
    }
    return true;
}

static void fail_request(struct session *s, const struct held *asked, const struct error *why) {
    if (asked->peer == 0) {
        inbox_report_unsent(s->inbox, asked->record);
        return;
    }
    struct buf *out = core_private(s->core, asked->peer);
    record_error(out, why);
    buf_puts(out, record_is(asked->record, "history")
                      ? "{\"type\":\"history_end\"}\n"
                      : "{\"type\":\"sessions\",\"sessions\":[]}\n");
}

/* What the stage had not confirmed may or may not be in the file, so the next run reads that. */
void session_lost(struct session *s, const struct error *why) {
    if (s->open) {
        buf_resize(&s->target, 0);
        emit_record(&s->target, "open");
        emit_str(&s->target, "mode", s->has_file ? "resume" : "create");
        emit_str(&s->target, "id", s->core->setup.session_id);
        emit_end(&s->target);
    }
    s->open = s->open && !session_saves(s) && !s->opening;
    s->opening = s->switching = s->loading = false;
    s->unstored = 0;
    for (struct held *asked = s->asked.first, *next; asked; asked = next) {
        next = asked->next;
        if (record_is(asked->record, "sync"))
            continue;
        fail_request(s, asked, why);
        free(held_take(&s->asked, asked));
    }
}

void session_free(struct session *s) {
    buf_free(&s->target);
    held_clear(&s->asked);
    held_clear(&s->cleared);
    buf_free(&s->header);
    free(s->name);
    jv_free(s->todos);
    context_clear(&s->context);
    session_forget_deltas(s);
}
