#include "cache.h"

enum { SHORT_SECONDS = 300, LONG_SECONDS = 3600, PATIENCE_MS = 20000 };

/* 0 if the provider does not say. */
static int64_t lifetime(const struct client *c) {
    int64_t told = settings_count(c->settings, "cache_seconds");
    return told || !c->target.cache_mark ? told
           : c->target.long_cache        ? LONG_SECONDS
                                         : SHORT_SECONDS;
}

/* A budget for thinking must be below the limit on output, which such a request sets to 0. */
static bool can_keep(const struct target *t) {
    return t->wire->warms && t->cache_mark && target_is_claude(t) && t->facts.priced &&
           !(target_thinks(t) && t->facts.thinks != THINKS_EFFORT);
}

/* Only the ratios count. Without a price they are the usual ones, and with a local server they are
 * of time: what it has cached costs little, and a token of output as much as twenty of input. */
static void emit_prices(struct buf *out, const struct target *t) {
    const struct facts *f = &t->facts;
    bool priced = f->priced && f->input > 0;
    double write = t->long_cache && t->cache_mark ? 2 * f->input : f->cache_write;
    emit_number(out, "read", priced ? f->cache_read : t->vendor->local ? 0.02 : 0.1);
    emit_number(out, "write", !priced ? 1 : write > f->input ? write : f->input);
    emit_number(out, "output", priced ? f->output : t->vendor->local ? 20 : 5);
}

void cache_emit_terms(struct buf *out, const struct client *c) {
    emit_object(out, "cache");
    emit_prices(out, &c->target);
    emit_int(out, "seconds", lifetime(c));
    emit_bool(out, "keeps", can_keep(&c->target));
    emit_bool(out, "binds_thinking", target_binds_thinking(&c->target));
    emit_object_end(out);
}

static void read_usage(struct usage *usage, const struct wire *wire, struct span message) {
    auto_buf struct buf event = { 0 };
    buf_printf(&event, "{\"type\":\"message_start\",\"message\":%.*s}", SPAN_ARG(message));
    struct reply reply = { 0 };
    wire->decode(&reply, buf_span(&event));
    *usage = reply.usage;
    reply_free(&reply);
}

void cache_keep(struct client *c, const struct request *q, struct buf *out) {
    struct transfer_answer answer = { 0 };
    struct usage usage = { 0 };
    if (can_keep(&c->target)) {
        ask_build(c, q, true);
        struct transfer_request request = { .body = q->body->parts,
                                            .body_count = q->body->part_count,
                                            .idle_ms = PATIENCE_MS };
        if (client_send(c, NULL, request, &answer, &(struct fault){ 0 }) == 0)
            read_usage(&usage, c->target.wire, buf_span(&answer.body));
    }
    buf_free(&answer.body);
    emit_record(out, "cache_kept");
    if (usage_sum(usage)) {
        usage_emit(out, "usage", usage);
        emit_number(out, "cost_usd", target_cost(&c->target, usage));
    }
    emit_end(out);
}
