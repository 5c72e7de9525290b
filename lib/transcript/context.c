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
    spend_add(&c->total, c->warming);
    for (size_t i = 0; i < c->count; i++) {
        if (i >= first && i < end) {
            spend_add(&c->total, c->messages[i].spend);
            c->messages[i - first] = c->messages[i];
        } else if (!c->borrows) {
            free((char *)c->messages[i].record.json.ptr);
        }
    }
    c->count = end - first;
    c->cut.kept = c->cut.kept < c->count ? c->cut.kept : c->count;
    c->measured = 0; /* the old figure counted what has gone */
    c->measured_count = 0;
    c->epoch++;
}

/* How many messages come before the last so many. */
static size_t all_but(const struct context *c, struct span raw_count) {
    int64_t last = raw_int(raw_count, 0);
    return last <= 0 ? c->count : (uint64_t)last < c->count ? c->count - (size_t)last : 0;
}

static void forget_cut(struct context_cut *cut) {
    buf_free(&cut->record);
    free(cut->standins);
    *cut = (struct context_cut){ 0 };
}

static int64_t count_within(struct span raw, size_t most) {
    int64_t count = raw_int(raw, 0);
    return count < 0 ? 0 : (uint64_t)count < most ? count : (int64_t)most;
}

static void read_cut(struct context_cut *cut, struct record r, size_t kept) {
    forget_cut(cut);
    buf_add(&cut->record, r.json);
    enum { RECORDS, SETTLED, BEFORE, TURNS, RECALL, COUNT };
    struct span found[COUNT];
    raw_pick(buf_span(&cut->record),
             (const char *[]){ "records", "settled", "settled_before", "turns", "recall", NULL },
             found);
    size_t settled = (size_t)count_within(found[SETTLED], INT32_MAX);
    for (struct raw_walk w = raw_walk(found[RECORDS]); raw_next(&w);) {
        struct record standin = record_trust(w.value);
        if (!record_is_message(standin) || record_check(standin, &(struct error){ 0 }) < 0)
            continue;
        cut->standins = mem_grow(cut->standins, cut->count, sizeof *cut->standins);
        cut->standins[cut->count++] = standin;
        cut->tokens += tokens_in_message(standin);
        if (cut->count <= settled) {
            cut->settled = cut->count;
            cut->settled_tokens = cut->tokens;
        }
    }
    cut->settled_before = (size_t)count_within(found[BEFORE], cut->settled);
    cut->turns = count_within(found[TURNS], INT32_MAX);
    cut->recalls = raw_true(found[RECALL]);
    cut->kept = kept;
}

static void take_cut(struct context *c, struct record r) {
    struct span state = record_get(r, "state");
    size_t first = all_but(c, record_get(r, "kept"));
    for (size_t i = 0; i < first; i++)
        spend_add(&c->carried, c->messages[i].spend);
    if (raw_get(state, "usage").ptr) /* the writer's figure counts the summary's own cost too */
        c->carried = spend_of(state);
    keep_range(c, first, c->count);
    buf_set(&c->summary, record_get(r, "summary"));
    read_cut(&c->cut, r, c->count);
}

static void take_warming(struct context *c, struct span total) {
    c->warming = spend_of(total);
    c->total = c->carried;
    spend_add(&c->total, c->warming);
    for (size_t i = 0; i < c->count; i++)
        spend_add(&c->total, c->messages[i].spend);
}

static void rewind_context(struct context *c, struct record r) {
    struct spend warming = c->warming;
    if (raw_true(record_get(r, "clear")))
        context_clear(c);
    c->warming = warming;
    keep_range(c, 0, all_but(c, record_get(r, "drop")));
    for (struct raw_walk w = raw_walk(record_get(r, "records")); raw_next(&w);)
        context_take(c, record_trust(w.value));
}

void context_take(struct context *c, struct record r) {
    enum record_type type = record_type(r);
    misses_follow(&c->misses, r);
    if (record_type_has(type, TRAIT_MESSAGE))
        add_message(c, type, r);
    else if (record_type_has(type, TRAIT_CUT))
        take_cut(c, r);
    else if (type == RECORD_WARMING)
        take_warming(c, record_get(r, "total"));
    else if (type == RECORD_REWIND)
        rewind_context(c, r);
}

void context_copy(struct context *to, const struct context *from, size_t count) {
    size_t at = 0;
    for (; at < count && at < from->cut.kept; at++)
        context_take(to, from->messages[at].record);
    auto_buf struct buf cut = { 0 };
    context_emit_cut(&cut, from);
    if (cut.len)
        context_take(to, record_trust(span_trim(buf_span(&cut))));
    for (; at < count && at < from->count; at++)
        context_take(to, from->messages[at].record);
}

void context_emit_cut(struct buf *out, const struct context *c) {
    if (c->cut.record.len == 0)
        return;
    emit_object(out, NULL);
    emit_members(out, buf_span(&c->cut.record), (const char *[]){ "kept", "details", NULL });
    emit_int(out, "kept", (int64_t)c->cut.kept);
    emit_end(out);
}

int64_t context_turns(const struct context *c, size_t count) {
    int64_t turns = c->cut.turns;
    while (count > 0)
        turns += c->messages[--count].type == RECORD_ASSISTANT;
    return turns;
}

int64_t context_estimate(struct context *c, size_t index) {
    struct context_message *m = &c->messages[index];
    if (!m->tokens)
        m->tokens = tokens_in_message(m->record);
    return m->tokens;
}

int64_t context_size(struct context *c, size_t prompt_bytes) {
    int64_t tokens =
        c->measured ? c->measured : tokens_in(prompt_bytes + c->summary.len) + c->cut.tokens;
    for (size_t i = c->measured_count; i < c->count; i++)
        tokens += context_estimate(c, i);
    return tokens;
}

void context_clear(struct context *c) {
    keep_range(c, 0, 0);
    free(c->messages);
    buf_free(&c->summary);
    forget_cut(&c->cut);
    *c = (struct context){ c->borrows, .epoch = c->epoch };
}
