#include "machine/status.h"

#include "config/settings.h"
#include "machine/state.h"

void status_phase(struct machine *m, const char *phase) {
    m->shown.phase = phase;
    status_touch(m);
}

void status_touch(struct machine *m) {
    m->shown.changed = true;
}

static void emit_status(struct buf *out, struct machine *m) {
    emit_record(out, "status");
    emit_str(out, "phase", m->shown.phase);
    emit_str(out, "model", model_name(m));
    emit_str(out, "thinking", m->model.thinking);
    emit_str(out, "profile", settings_str(m->setup.settings, "profile"));
    auto_jv jv access = access_of(m->setup.settings);
    if (json_length(access))
        emit_jv(out, "access", access);
    emit_int(out, "context_tokens", context_tokens(m));
    if (m->model.window)
        emit_int(out, "context_window", m->model.window);
    spend_emit(out, "cost_usd", m->context.total);
    emit_array(out, "queued");
    for (const struct held *h = m->commands.queue.first; h; h = h->next) {
        struct span text = record_get(h->record, "text");
        if (record_is(h->record, "user"))
            emit_raw(out, NULL, raw_kind(text) == RAW_STRING ? text : span_of("\"\""));
    }
    emit_array_end(out);
    emit_str(out, "name", m->store.name);
    emit_end(out);
}

static void publish(struct machine *m) {
    /* Nothing follows the last result, and a session that is still being read has no totals. */
    if (!m->shown.changed || m->life >= LEAVING || m->job.wait == WAIT_SESSION ||
        (stages_starting(m) && !m->run.active))
        return;
    m->shown.changed = false;
    auto_buf struct buf now = { 0 };
    emit_status(&now, m);
    if (span_equal(buf_span(&now), buf_span(&m->shown.last)))
        return;
    buf_add(&m->events, buf_span(&now));
    buf_resize(&m->shown.last, 0);
    buf_add(&m->shown.last, buf_span(&now));
}

static bool is_among(struct span type, struct span list) {
    for (struct raw_walk w = raw_walk(list); raw_next(&w);)
        if (span_equal(raw_inside(w.value), type))
            return true;
    return false;
}

static void add_events(struct buf *out, struct span events, struct span muted) {
    if (muted.len == 0) {
        buf_add(out, events);
        return;
    }
    for (struct span line; span_split(&events, '\n', &line);) {
        struct record r = record_trust(line);
        if (!is_among(r.type, muted))
            record_forward(out, r);
    }
}

static void hand_out(struct machine *m) {
    if (m->events.len == 0)
        return;
    for (struct peer *p = m->peers.first; p; p = p->next)
        if (p->role == PEER_CLIENT && p->fate == PEER_KEEP)
            add_events(&p->out, buf_span(&m->events),
                       p->stdio ? buf_span(&m->shown.muted) : (struct span){ 0 });
    buf_clear(&m->events);
}

void status_flush(struct machine *m) {
    publish(m);
    hand_out(m);
}

struct buf *status_private(struct machine *m, unsigned client) {
    hand_out(m);
    buf_resize(&m->shown.nobody, 0);
    struct peer *p = peer_find(&m->peers, client);
    return p && p->fate == PEER_KEEP ? &p->out : &m->shown.nobody;
}

void status_delta(struct machine *m, struct record delta) {
    record_forward(&m->events, delta);
    buf_add(record_is(delta, "text_delta") ? &m->shown.text : &m->shown.thinking,
            raw_inside(record_get(delta, "text")));
}

void status_forget_deltas(struct machine *m) {
    buf_free(&m->shown.thinking);
    buf_free(&m->shown.text);
}

static void emit_delta(struct buf *out, const char *type, const struct buf *escaped) {
    if (escaped->len == 0)
        return;
    emit_record(out, type);
    emit_quoted(out, "text", buf_span(escaped));
    emit_end(out);
}

void status_sync(struct machine *m, unsigned client) {
    struct buf *out = status_private(m, client);
    buf_add(out, buf_span(&m->store.header));
    catalog_emit(out, m);
    emit_status(out, m);
    if (todo_any(&m->todos))
        todo_emit(out, &m->todos);
    emit_delta(out, "thinking_delta", &m->shown.thinking);
    emit_delta(out, "text_delta", &m->shown.text);
    calls_replay(out, m);
    for (const struct held *q = m->questions.first; q; q = q->next)
        record_forward(out, q->record);
    record_bare(out, "synced");
}

void status_free(struct status *s) {
    buf_free(&s->last);
    buf_free(&s->thinking);
    buf_free(&s->text);
    buf_free(&s->muted);
    buf_free(&s->nobody);
}
