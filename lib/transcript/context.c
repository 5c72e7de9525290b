#include "transcript/context.h"

#include "base/mem.h"

static void add_message(struct context *c, enum record_type type, struct record r) {
    struct spend spend = spend_in(r);
    if (!c->borrows)
        r = record_trust((struct span){ span_dup(r.json), r.json.len });
    c->messages = mem_grow(c->messages, c->count, sizeof *c->messages);
    c->messages[c->count++] = (struct context_message){ type, r, spend };
    spend_add(&c->total, spend);
    /* A plan's usage is that of the planner's requests, not of the context. */
    if (type == RECORD_ASSISTANT && usage_sum(spend.usage) > spend.usage.output &&
        !raw_true(record_get(r, "plan"))) {
        c->measured = usage_sum(spend.usage);
        c->measured_count = c->count;
    }
}

/* Keeps the messages from first up to end. */
static void keep_range(struct context *c, size_t first, size_t end) {
    c->total = c->carried;
    for (size_t i = 0; i < c->count; i++) {
        if (i >= first && i < end) {
            spend_add(&c->total, c->messages[i].spend);
            c->messages[i - first] = c->messages[i];
        } else if (!c->borrows) {
            free((char *)c->messages[i].record.json.ptr);
        }
    }
    c->count = end - first;
    c->measured = 0; /* the old figure counted what has gone */
    c->measured_count = 0;
    c->epoch++;
}

/* How many messages come before the last so many. */
static size_t all_but(const struct context *c, struct span raw_count) {
    int64_t last = raw_int(raw_count, 0);
    return last <= 0 ? c->count : (uint64_t)last < c->count ? c->count - (size_t)last : 0;
}

static void compact(struct context *c, struct record r) {
    struct span state = record_get(r, "state");
    size_t first = all_but(c, record_get(r, "kept"));
    for (size_t i = 0; i < first; i++)
        spend_add(&c->carried, c->messages[i].spend);
    if (raw_get(state, "usage").ptr) /* the writer's figure counts the summary's own cost too */
        c->carried = spend_of(state);
    keep_range(c, first, c->count);
    buf_resize(&c->summary, 0);
    buf_add(&c->summary, record_get(r, "summary"));
}

static void rewind_context(struct context *c, struct record r) {
    if (raw_true(record_get(r, "clear")))
        context_clear(c);
    keep_range(c, 0, all_but(c, record_get(r, "drop")));
    for (struct raw_walk w = raw_walk(record_get(r, "records")); raw_next(&w);)
        context_take(c, record_trust(w.value));
}

void context_take(struct context *c, struct record r) {
    enum record_type type = record_type(r);
    if (record_type_has(type, TRAIT_MESSAGE))
        add_message(c, type, r);
    else if (type == RECORD_COMPACTION)
        compact(c, r);
    else if (type == RECORD_REWIND)
        rewind_context(c, r);
}

int64_t context_estimate(struct context *c, size_t index) {
    struct context_message *m = &c->messages[index];
    if (!m->tokens)
        m->tokens = tokens_in_message(m->record);
    return m->tokens;
}

int64_t context_size(struct context *c, size_t prompt_bytes) {
    int64_t tokens = c->measured ? c->measured : tokens_in(prompt_bytes + c->summary.len);
    for (size_t i = c->measured_count; i < c->count; i++)
        tokens += context_estimate(c, i);
    return tokens;
}

void context_clear(struct context *c) {
    keep_range(c, 0, 0);
    free(c->messages);
    buf_free(&c->summary);
    *c = (struct context){ c->borrows, .epoch = c->epoch };
}
