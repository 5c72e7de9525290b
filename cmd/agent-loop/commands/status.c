#include "commands/status.h"

#include "base/mem.h"
#include "clearing/standins.h"
#include "config/settings.h"

enum part { PROMPT, TOOLS, SUMMARY, DIGEST, USER, REPLIES, THINKING, CALLS, RESULTS, PART_COUNT };

static const char *const part_names[] = {
    "system prompt", "tools",    "summary",    "cleared turns", "your messages",
    "replies",       "thinking", "tool calls", "tool results",
};

static void weigh(int64_t tokens[], struct record r) {
    if (standin_digested_at(r) || record_get(r, "outlines").ptr || record_get(r, "frame").ptr) {
        tokens[DIGEST] += tokens_in_message(r);
    } else if (!record_is(r, "assistant")) {
        tokens[record_is(r, "user") ? USER : RESULTS] += tokens_in_message(r);
    } else {
        for (struct raw_walk w = raw_walk(record_get(r, "content")); raw_next(&w);) {
            struct span type = raw_get(w.value, "type");
            tokens[raw_is(type, "text")       ? REPLIES
                   : raw_is(type, "thinking") ? THINKING
                                              : CALLS] += tokens_in(w.value.len);
        }
    }
}

/* Appends the context record of agent-protocol(7): what fills the model's window. */
static void breakdown_emit(struct buf *out, const struct model *m) {
    const struct context *c = &m->session->context;
    int64_t tokens[PART_COUNT] = { [SUMMARY] = tokens_in(c->summary.len) }, sum = 0;
    for (struct span rest = buf_span(&m->catalog->prompt), line; span_split(&rest, '\n', &line);)
        tokens[record_is(record_trust(line), "tool") ? TOOLS : PROMPT] += tokens_in(line.len);
    for (size_t i = 0; i < c->cut.count; i++)
        weigh(tokens, c->cut.standins[i]);
    for (size_t i = 0; i < c->count; i++)
        weigh(tokens, c->messages[i].record);
    for (enum part part = 0; part < PART_COUNT; part++)
        sum += tokens[part];

    int64_t total = model_context_tokens(m);
    emit_record(out, "context");
    emit_int(out, "context_tokens", total);
    if (m->window)
        emit_int(out, "context_window", m->window);
    emit_object(out, "parts"); /* the estimates, scaled to the provider's own count */
    for (enum part part = 0; part < PART_COUNT; part++)
        if (tokens[part])
            emit_int(out, part_names[part],
                     (int64_t)((double)tokens[part] / (double)sum * (double)total));
    emit_object_end(out);
    emit_int(out, "cleared_turns", c->cut.turns);
    spend_emit(out, "cost_usd", c->total);
    emit_number(out, "warming_usd", c->warming.cost);
    if (c->misses.last.tokens) {
        emit_object(out, "miss");
        emit_int(out, "tokens", c->misses.last.tokens);
        emit_str(out, "cause", c->misses.last.cause);
        emit_object_end(out);
    }
    emit_end(out);
}

static void emit_status(struct buf *out, const struct status *s) {
    jv settings = s->core->setup.settings;
    emit_record(out, "status");
    emit_str(out, "phase", s->core->phase);
    emit_str(out, "model", model_name(s->model));
    emit_str(out, "fallback", s->model->fallback);
    emit_str(out, "thinking", s->model->thinking);
    emit_str(out, "profile", settings_str(settings, "profile"));
    auto_jv jv access = access_of(settings);
    if (json_length(access))
        emit_jv(out, "access", access);
    emit_int(out, "context_tokens", model_context_tokens(s->model));
    if (s->model->window)
        emit_int(out, "context_window", s->model->window);
    spend_emit(out, "cost_usd", s->session->context.total);
    emit_array(out, "queued");
    for (const struct held *h = s->inbox->queue.first; h; h = h->next) {
        struct span text = record_get(h->record, "text");
        if (record_is(h->record, "user"))
            emit_raw(out, NULL, raw_kind(text) == RAW_STRING ? text : span_of("\"\""));
    }
    emit_array_end(out);
    emit_str(out, "name", s->session->name);
    emit_end(out);
}

void status_publish(struct status *s) {
    if (!s->stale || s->session->opening) /* a session that is still being read has no totals */
        return;
    s->stale = false;
    auto_buf struct buf now = { 0 };
    emit_status(&now, s);
    if (span_equal(buf_span(&now), buf_span(&s->last)))
        return;
    buf_add(&s->core->events, buf_span(&now));
    buf_set(&s->last, buf_span(&now));
}

static void emit_delta(struct buf *out, const char *type, const struct buf *escaped) {
    if (escaped->len == 0)
        return;
    emit_record(out, type);
    emit_quoted(out, "text", buf_span(escaped));
    emit_end(out);
}

void status_answer_syncs(struct status *s) {
    for (unsigned client; (client = session_next_sync(s->session));) {
        struct buf *out = core_private(s->core, client);
        buf_add(out, buf_span(&s->session->header));
        catalog_emit(out, s->catalog);
        emit_status(out, s);
        session_emit_todos(out, s->session);
        emit_delta(out, "thinking_delta", &s->session->thinking);
        emit_delta(out, "text_delta", &s->session->text);
        calls_replay(out, s->calls);
        for (const struct held *q = s->questions->open.first; q; q = q->next)
            record_forward(out, q->record);
        emit_record(out, "synced");
        change_emit(out, &s->core->change);
        emit_end(out);
    }
}

bool status_take_query(struct status *s, unsigned client, struct record r) {
    static const char *const types[] = { "name",        "history", "list_sessions", "sync",
                                         "list_models", "context", "list_tools" };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (record_is(r, types[i]))
            return held_append(&s->queries, client, r.json) != NULL;
    return false;
}

void status_answer_queries(struct status *s, bool running) {
    while (s->queries.first && !s->session->switching &&
           (running || !held_find(&s->inbox->queue, "type", span_of("\"open\"")))) {
        auto_mem struct held *query = held_take(&s->queries, s->queries.first);
        if (record_is(query->record, "list_models"))
            model_list(s->model, query->peer, query->record);
        else if (record_is(query->record, "context"))
            breakdown_emit(core_private(s->core, query->peer), s->model);
        else if (record_is(query->record, "list_tools"))
            catalog_emit_tools(core_private(s->core, query->peer), s->catalog);
        else
            session_query(s->session, query->peer, query->record);
        status_answer_syncs(s);
    }
}

bool status_owes_answers(const struct status *s) {
    return s->queries.first || s->session->asked.first || s->model->listers.first;
}

void status_free(struct status *s) {
    buf_free(&s->last);
    held_clear(&s->queries);
}
