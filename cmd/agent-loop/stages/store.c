#include "stages/store.h"

#include "base/mem.h"
#include "base/version.h"
#include "machine/state.h"
#include "run/plan.h"

static void set_name(struct machine *m, struct span raw) {
    free(m->store.name);
    m->store.name = raw_dup(raw);
}

/* For what was just stored, and for what is read back. */
static void absorb(struct machine *m, struct record r) {
    if (record_is_message(r)) {
        context_add(m, r);
        if (record_is(r, "user"))
            commands_remember(m, r);
    } else if (record_is(r, "compaction")) {
        struct span state = record_get(r, "state");
        context_compact(m, r);
        todo_load(&m->todos, raw_get(state, "todos"));
        if (raw_get(state, "name").ptr)
            set_name(m, raw_get(state, "name"));
    } else if (record_is(r, "todos")) {
        todo_load(&m->todos, record_get(r, "tasks"));
    } else if (record_is(r, "name")) {
        set_name(m, record_get(r, "name"));
    }
    status_touch(m);
}

static void take_effect(struct machine *m, struct record r) {
    record_forward(&m->events, r);
    if (record_is(r, "assistant"))
        status_forget_deltas(m);
    if (record_is(r, "assistant") && raw_true(record_get(r, "plan")))
        plan_announce(m, r);
    if (record_is(r, "tool_result"))
        calls_stored(m, r);
    absorb(m, r);
}

static void enter_session(struct machine *m, struct record header) {
    struct store *s = &m->store;
    free(m->setup.session_id);
    m->setup.session_id = raw_dup(record_get(header, "id"));
    buf_resize(&s->header, 0);
    record_forward(&s->header, header);
    record_forward(&m->events, header);
    set_name(m, record_get(header, "name"));
    s->has_file = !raw_true(record_get(header, "created"));
    context_clear(m);
    if (todo_any(&m->todos))
        buf_puts(&m->events, "{\"type\":\"todos\",\"tasks\":[]}\n");
    todo_free(&m->todos);
    stages_configure(m);
}

void store_aim(struct machine *m, struct span fields) {
    struct buf *aim = &m->store.aim;
    buf_resize(aim, 0);
    emit_record(aim, "open");
    if (!raw_get(fields, "mode").ptr)
        emit_str(aim, "mode", "new");
    emit_members(aim, fields, (const char *[]){ "type", NULL });
    emit_end(aim);
}

static void ask(struct machine *m, unsigned client, struct span line) {
    record_forward(stage_out(m, STAGE_SESSION), held_append(&m->store.asked, client, line)->record);
}

/* A child is never saved, and has its parent's id. */
static void open_nothing(struct machine *m) {
    auto_buf struct buf header = { 0 };
    emit_record(&header, "session");
    emit_int(&header, "version", PROTOCOL_VERSION);
    emit_str(&header, "id", m->setup.session_id);
    emit_str(&header, "cwd", m->setup.cwd);
    emit_end(&header);
    enter_session(m, record_trust(span_trim(buf_span(&header))));
    m->store.open = true;
}

void store_give_up(struct machine *m) {
    m->store.switching = false;
    job_report(m);
}

void store_open(struct machine *m, step *then) {
    m->store.switching = !m->is_child;
    job_then(m, m->is_child ? WAIT_NONE : WAIT_SESSION, then);
    if (m->is_child)
        open_nothing(m);
    else
        ask(m, 0, buf_span(&m->store.aim));
}

bool store_saves(const struct machine *m) {
    return !m->is_child && settings_true(m->setup.settings, "save");
}

void store_add(struct machine *m, struct span line) {
    if (!store_saves(m)) {
        take_effect(m, record_trust(span_trim(line)));
    } else if (!m->store.open) {
        job_stop(m, ERR_STAGE, "no session is open; send a message, or open one");
        commands_return(m, record_trust(line));
    } else {
        ask(m, 0, line);
        m->store.unstored++;
    }
}

void store_name(struct machine *m, unsigned client, struct record r) {
    struct error err;
    if (raw_kind(record_get(r, "name")) == RAW_STRING && m->store.open) {
        store_add(m, r.json);
        return;
    }
    error_set(&err, ERR_INPUT, "naming a session needs an open one, and a \"name\"");
    record_error(status_private(m, client), &err);
}

void store_query(struct machine *m, unsigned client, struct record r) {
    if (store_saves(m) || !record_is(r, "history") || record_get(r, "id").ptr) {
        ask(m, client, r.json);
        return;
    }
    struct buf *out = status_private(m, client); /* the context is all that there is */
    for (size_t i = 0; i < m->context.count; i++) {
        emit_record(out, "past");
        emit_raw(out, "record", context_message(&m->context, i).json);
        emit_end(out);
    }
    record_bare(out, "history_end");
}

/* It keeps its place among the answers, so that no event falls between a history and it. */
void store_sync(struct machine *m, unsigned client, struct record r) {
    if (m->store.asked.first)
        held_append(&m->store.asked, client, r.json);
    else
        status_sync(m, client);
}

static void answered(struct machine *m) {
    struct held_list *asked = &m->store.asked;
    m->store.complaint.kind = ERR_NONE;
    free(held_take(asked, asked->first));
    while (asked->first && record_is(asked->first->record, "sync")) {
        status_sync(m, asked->first->peer);
        free(held_take(asked, asked->first));
    }
}

static void name_as_asked(struct machine *m) {
    struct span name = raw_get(buf_span(&m->store.aim), "name");
    if (raw_inside(name).len == 0)
        return;
    auto_buf struct buf line = { 0 };
    emit_record(&line, "name");
    emit_raw(&line, "name", name);
    emit_end(&line);
    store_add(m, buf_span(&line));
}

static void take_opening(struct machine *m, struct record r) {
    struct store *s = &m->store;
    if (record_is(r, "session")) {
        enter_session(m, r);
    } else if (record_is(r, "error")) {
        record_to_error(r, &s->complaint);
    } else if (!record_is(r, "opened")) {
        absorb(m, r);
    } else {
        job_wake(m, WAIT_SESSION);
        s->switching = false;
        if (!raw_true(record_get(r, "failed"))) {
            s->open = true;
            name_as_asked(m);
        } else if (s->complaint.kind != ERR_NONE) {
            job_fail(m, &s->complaint);
        } else {
            job_stop(m, ERR_STAGE, "the session stage could not open the session");
        }
        if (s->open && todo_any(&m->todos))
            todo_emit(&m->events, &m->todos);
        answered(m);
    }
}

static void take_receipt(struct machine *m, struct record asked, struct record r) {
    struct error err;
    m->store.unstored--;
    if (record_is(r, "stored")) {
        m->store.has_file = true;
        take_effect(m, asked);
    } else {
        record_to_error(r, &err);
        if (m->job.error.kind != ERR_NONE && m->job.error.kind != err.kind)
            record_error(&m->events, &err); /* the job will tell only of its first failure */
        job_fail(m, &err);
        commands_return(m, asked);
    }
    answered(m);
}

bool store_take(struct machine *m, struct record r) {
    const struct held *asked = m->store.asked.first;
    if (!asked || record_is(r, "notice") || record_is(r, "ready") || record_is(r, "prompts"))
        return false;
    if (record_is(asked->record, "open")) {
        take_opening(m, r);
    } else if (asked->peer == 0) {
        if (record_is(r, "stored") || record_is(r, "error"))
            take_receipt(m, asked->record, r);
    } else {
        record_forward(status_private(m, asked->peer), r);
        if (record_is(r, "history_end") || record_is(r, "sessions"))
            answered(m);
    }
    return true;
}

static void fail_query(struct machine *m, const struct held *asked, const struct error *why) {
    struct buf *out = status_private(m, asked->peer);
    record_error(out, why);
    buf_puts(out, record_is(asked->record, "history")
                      ? "{\"type\":\"history_end\"}\n"
                      : "{\"type\":\"sessions\",\"sessions\":[]}\n");
}

/* What it had not confirmed may or may not be in the file, so the next run reads that again. */
void store_lost(struct machine *m, const struct error *why) {
    struct store *s = &m->store;
    if (s->open) {
        buf_resize(&s->aim, 0);
        emit_record(&s->aim, "open");
        emit_str(&s->aim, "mode", s->has_file ? "resume" : "create");
        emit_str(&s->aim, "id", m->setup.session_id);
        emit_end(&s->aim);
    }
    s->open = s->open && !store_saves(m) && m->job.wait != WAIT_SESSION;
    s->switching = false;
    s->unstored = 0;
    job_wake(m, WAIT_SESSION);
    if (job_active(&m->job) && !s->open)
        job_stop(m, why->kind, "%s; all that was shown is saved, so continue the session",
                 why->message);
    while (s->asked.first) {
        if (s->asked.first->peer)
            fail_query(m, s->asked.first, why);
        else
            commands_return(m, s->asked.first->record);
        answered(m);
    }
}

void store_free(struct store *s) {
    buf_free(&s->aim);
    buf_free(&s->header);
    free(s->name);
    held_clear(&s->asked);
}
