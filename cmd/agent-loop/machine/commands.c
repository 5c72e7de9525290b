#include "machine/commands.h"

#include "base/limits.h"
#include "base/mem.h"
#include "machine/state.h"
#include "machine/upkeep.h"
#include "run/ration.h"
#include "text/text.h"

enum { IDS_KEPT = 256 }; /* at least, to know a message that is sent again */

static void answer(struct machine *m, unsigned client, struct record r) {
    (void)client;
    questions_answer(m, r);
}

static void cancel(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    commands_cancel(m);
}

static void quit(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    machine_quit(m);
}

static void detach(struct machine *m, unsigned client, struct record r) {
    (void)r;
    status_flush(m);
    struct peer *p = peer_find(&m->peers, client);
    m->lingers = m->lingers || p->stdio;
    p->fate = PEER_FINISH;
}

static void withdraw(struct machine *m, unsigned client, struct record r) {
    (void)r;
    struct buf *out = status_private(m, client);
    auto_buf struct buf ids = { 0 };
    emit_record(out, "withdrawn");
    emit_array(out, "texts");
    for (struct held *h = m->commands.queue.first, *next; h; h = next) {
        next = h->next;
        struct span text = record_get(h->record, "text");
        if (h->peer != client || !record_is(h->record, "user") || raw_kind(text) != RAW_STRING)
            continue;
        emit_raw(out, NULL, text);
        emit_raw(&ids, NULL, record_get(h->record, "id"));
        free(held_take(&m->commands.queue, h));
    }
    emit_array_end(out);
    emit_elements(out, "ids", &ids);
    emit_end(out);
    status_touch(m);
}

static void begin_run(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    run_begin(m);
}

static void begin_compaction(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    compact_begin(m);
}

static void misplaced(struct machine *m, unsigned client, struct record r) {
    struct error err;
    error_set(&err, ERR_INPUT, "'%.*s' counts only as the first record on stdin; send 'set'",
              SPAN_ARG(r.type));
    record_error(status_private(m, client), &err);
}

static const struct command {
    const char *type;
    enum { AT_ONCE, QUERY, BETWEEN_REQUESTS, BETWEEN_RUNS } when;
    /* r is lent for as long as it is the current one. */
    void (*serve)(struct machine *m, unsigned client, struct record r);
} table[] = {
    { "user", BETWEEN_RUNS, begin_run },
    { "compact", BETWEEN_RUNS, begin_compaction },
    { "summarize", BETWEEN_RUNS, compact_recap },
    { "open", BETWEEN_RUNS, upkeep_open },
    { "reload", BETWEEN_RUNS, upkeep_reload },
    { "invoke", BETWEEN_RUNS, upkeep_invoke },
    { "undo", BETWEEN_RUNS, undo_begin },
    { "set", BETWEEN_REQUESTS, upkeep_set },
    { "name", QUERY, store_name },
    { "history", QUERY, store_query },
    { "list_sessions", QUERY, store_query },
    { "sync", QUERY, store_sync },
    { "list_models", QUERY, model_list },
    { "list_tools", QUERY, catalog_list },
    { "answer", AT_ONCE, answer },
    { "ration", AT_ONCE, ration_take },
    { "cancel", AT_ONCE, cancel },
    { "withdraw", AT_ONCE, withdraw },
    { "detach", AT_ONCE, detach },
    { "quit", AT_ONCE, quit },
    { "configure", AT_ONCE, misplaced },
};

static const struct command *command_for(struct record r) {
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (record_is(r, table[i].type))
            return &table[i];
    return NULL;
}

void commands_boot(struct machine *m, struct span open) {
    store_aim(m, open);
    upkeep_boot(m);
}

static bool seen(const struct machine *m, struct record user) {
    auto_mem char *id = raw_dup(record_get(user, "id"));
    return id && (json_true(m->commands.seen, id) || json_true(m->commands.seen_before, id));
}

void commands_remember(struct machine *m, struct record user) {
    auto_mem char *id = raw_dup(record_get(user, "id"));
    struct commands *c = &m->commands;
    if (!id)
        return;
    if (json_length(c->seen) >= IDS_KEPT) {
        jv_free(c->seen_before);
        c->seen_before = take_jv(&c->seen);
    }
    json_set(&c->seen, id, jv_true());
}

void commands_forget(struct machine *m, struct record user) {
    auto_mem char *id = raw_dup(record_get(user, "id"));
    if (id)
        json_set(&m->commands.seen, id, jv_invalid());
}

void commands_add_message(struct machine *m, unsigned from, struct record user) {
    struct span id = record_get(user, "id");
    struct peer *sender = peer_find(&m->peers, from);
    if (m->life != LIVING && sender && !sender->stdio)
        sender->fate = PEER_FINISH; /* so that it does not take its message for delivered */
    if (m->life != LIVING || (id.ptr && held_find(&m->commands.queue, "id", id)))
        return;
    held_append(&m->commands.queue, from, user.json);
    status_touch(m);
}

void commands_record(struct machine *m, struct peer *from, struct record r) {
    const struct command *c = command_for(r);
    if (!c)
        return;
    if (c->when == AT_ONCE)
        c->serve(m, from->number, r);
    else if (c->when == QUERY)
        held_append(&m->commands.queries, from->number, r.json);
    else if (record_is(r, "user") && !seen(m, r))
        commands_add_message(m, from->number, r);
    else if (!record_is(r, "user") && m->life == LIVING)
        held_append(&m->commands.queue, from->number, r.json);
}

/* The first in the queue, after dropping resent messages: their first copy may have been in a
 * session that was not yet read when they came. */
static struct held *head(struct machine *m) {
    struct held_list *queue = &m->commands.queue;
    while (queue->first && record_is(queue->first->record, "user") &&
           seen(m, queue->first->record)) {
        free(held_take(queue, queue->first));
        status_touch(m);
    }
    return queue->first;
}

static struct held *take_head(struct machine *m) {
    struct held *h = held_take(&m->commands.queue, m->commands.queue.first);
    if (record_is(h->record, "user"))
        commands_remember(m, h->record);
    status_touch(m);
    return h;
}

void commands_cancel(struct machine *m) {
    /* A cancel may overtake the start of the job that it is meant for. */
    while (!job_active(&m->job) && commands_next(m))
        ;
    m->job.cancelled = job_active(&m->job);
    if (m->job.cancelled)
        job_stop(m, ERR_CANCELLED, "cancelled");
    stages_stop_waiting(m);
}

void commands_return(struct machine *m, struct record r) {
    if (!record_is(r, "user") || record_get(r, "from").ptr)
        return;
    commands_forget(m, r);
    auto_buf struct buf text = { 0 };
    raw_text(&text, record_get(r, record_get(r, "typed").ptr ? "typed" : "text"));
    struct span shown = utf8_head(buf_span(&text), 2 * KIB);
    record_notice(&m->events, "warning", "not sent: %.*s%s", SPAN_ARG(shown),
                  shown.len < text.len ? " ..." : "");
}

void commands_drop_queue(struct machine *m) {
    for (const struct held *h = m->commands.queue.first; h; h = h->next)
        commands_return(m, h->record);
    held_clear(&m->commands.queue);
}

bool commands_next(struct machine *m) {
    struct commands *c = &m->commands;
    struct held *next = head(m);
    bool unsettled = next && (record_is(next->record, "set") || record_is(next->record, "reload"));
    if (c->stale && m->life == LIVING && !unsettled) {
        upkeep_refresh(m);
        return true;
    }
    if (!next)
        return false;
    free(c->current);
    c->current = take_head(m);
    command_for(c->current->record)->serve(m, c->current->peer, c->current->record);
    return true;
}

struct held *commands_take_steering(struct machine *m) {
    for (struct held *h; (h = head(m));) {
        const struct command *c = command_for(h->record);
        if (record_is(h->record, "user"))
            return raw_true(record_get(h->record, "plan")) ? NULL : take_head(m);
        if (c->when != BETWEEN_REQUESTS)
            break;
        auto_mem struct held *taken = take_head(m);
        c->serve(m, taken->peer, taken->record);
    }
    return NULL;
}

void commands_put_back(struct machine *m, const struct held *message) {
    commands_forget(m, message->record);
    held_prepend(&m->commands.queue, message->peer, message->record.json);
    status_touch(m);
}

void commands_answer_queries(struct machine *m) {
    struct held_list *queries = &m->commands.queries;
    /* One that follows an open command is about the session that this opens. */
    while (queries->first && !m->store.switching &&
           (m->run.active || !held_find(&m->commands.queue, "type", span_of("\"open\"")))) {
        auto_mem struct held *h = held_take(queries, queries->first);
        command_for(h->record)->serve(m, h->peer, h->record);
    }
}

bool commands_owed(const struct machine *m) {
    return m->commands.queries.first || m->store.asked.first || m->model.listers.first;
}

void commands_free(struct commands *c) {
    held_clear(&c->queue);
    held_clear(&c->queries);
    free(c->current);
    jv_free(c->seen);
    jv_free(c->seen_before);
}
