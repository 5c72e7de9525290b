#include "run/context.h"

#include "base/limits.h"
#include "base/mem.h"
#include "machine/state.h"

enum { BYTES_PER_TOKEN = 4, TOKENS_PER_IMAGE = 1500 };

static struct spend spend_in(struct record r) {
    if (record_is(r, "assistant"))
        return spend_of(r.json);
    if (record_is(r, "tool_result") && raw_is(record_get(r, "name"), "spawn_agent"))
        return spend_of(record_get(r, "details"));
    return (struct spend){ 0 };
}

bool context_is_broken(struct record reply) {
    struct span stop = record_get(reply, "stop");
    return raw_is(stop, "error") || raw_is(stop, "cancelled");
}

void context_add(struct machine *m, struct record message) {
    struct context *c = &m->context;
    struct spend spend = spend_in(message);
    c->messages = mem_grow(c->messages, c->count, sizeof *c->messages);
    c->messages[c->count++] = (struct message){ .start = c->lines.len, .spend = spend };
    record_forward(&c->lines, message);
    spend_add(&c->total, spend);
    /* A plan's usage is that of the planner's requests, not of the context. */
    if (record_is(message, "assistant") && usage_sum(spend.usage) > spend.usage.output &&
        !raw_true(record_get(message, "plan"))) {
        c->measured = usage_sum(spend.usage);
        c->measured_count = c->count;
    }
}

static void drop_first(struct context *c, size_t count) {
    size_t bytes = count < c->count ? c->messages[count].start : c->lines.len;
    buf_drop(&c->lines, bytes);
    c->count -= count;
    c->total = c->carried;
    for (size_t i = 0; i < c->count; i++) {
        c->messages[i] = c->messages[count + i];
        c->messages[i].start -= bytes;
        spend_add(&c->total, c->messages[i].spend);
    }
    c->measured = 0; /* the old figure counted what has gone */
    c->measured_count = 0;
    c->outdated = c->outdated || c->sent || c->has_summary;
}

void context_compact(struct machine *m, struct record compaction) {
    struct context *c = &m->context;
    size_t kept = (size_t)raw_int(record_get(compaction, "kept"), 0);
    c->carried = spend_of(record_get(compaction, "state"));
    drop_first(c, kept < c->count ? c->count - kept : 0);
    buf_resize(&c->summary, 0);
    buf_add(&c->summary, record_get(compaction, "summary"));
}

void context_clear(struct machine *m) {
    m->context.carried = (struct spend){ 0 };
    drop_first(&m->context, m->context.count);
    buf_free(&m->context.summary);
}

struct record context_message(const struct context *c, size_t index) {
    size_t end = index + 1 < c->count ? c->messages[index + 1].start : c->lines.len;
    return record_trust(
        span_between(c->lines.data + c->messages[index].start, c->lines.data + end - 1));
}

void context_stream_lost(struct machine *m) {
    struct context *c = &m->context;
    c->has_prompt = c->has_summary = c->outdated = false;
    c->sent = 0;
}

void context_prompt_changed(struct machine *m) {
    m->context.outdated = m->context.outdated || m->context.has_prompt;
}

void context_send(struct machine *m) {
    struct context *c = &m->context;
    if (m->stages[STAGE_STREAM].state < STAGE_STARTING || m->job.wait == WAIT_MODEL)
        return;
    struct buf *out = stage_out(m, STAGE_STREAM);
    if (c->outdated) {
        record_bare(out, "reset");
        context_stream_lost(m);
    }
    if (!c->has_prompt && !m->catalog.stale) {
        buf_add(out, buf_span(&m->catalog.prompt));
        c->has_prompt = true;
    }
    if (!c->has_summary && c->summary.len) {
        emit_record(out, "compaction");
        emit_raw(out, "summary", buf_span(&c->summary));
        emit_int(out, "kept", 0);
        emit_end(out);
        c->has_summary = true;
    }
    buf_add(out, span_skip(buf_span(&c->lines), c->sent));
    c->sent = c->lines.len;
}

void context_send_ahead(struct machine *m) {
    const struct context *c = &m->context;
    if (!c->has_prompt || c->outdated ||
        (c->lines.len - c->sent > 16 * KIB && (job_active(&m->job) || c->sent == 0)))
        context_send(m);
}

int64_t context_estimate(struct context *c, size_t index) {
    struct message *message = &c->messages[index];
    if (message->tokens)
        return message->tokens;
    struct span found[3];
    raw_pick(context_message(c, index).json, (const char *[]){ "text", "content", "images", NULL },
             found);
    message->tokens = 1 + (int64_t)(found[0].len + found[1].len) / BYTES_PER_TOKEN;
    for (struct raw_walk w = raw_walk(found[2]); raw_next(&w);)
        message->tokens += TOKENS_PER_IMAGE;
    return message->tokens;
}

int64_t context_overhead(const struct machine *m) {
    return (int64_t)(m->catalog.prompt.len + m->context.summary.len) / BYTES_PER_TOKEN;
}

int64_t context_tokens(struct machine *m) {
    struct context *c = &m->context;
    int64_t tokens = c->measured ? c->measured : context_overhead(m);
    for (size_t i = c->measured_count; i < c->count; i++)
        tokens += context_estimate(c, i);
    return tokens;
}

void context_unanswered(const struct context *c, struct held_list *out) {
    size_t results = c->count;
    while (results > 0 && record_is(context_message(c, results - 1), "tool_result"))
        results--;
    if (results == 0 || !record_is(context_message(c, results - 1), "assistant") ||
        context_is_broken(context_message(c, results - 1)))
        return;
    struct span content = record_get(context_message(c, results - 1), "content");
    for (struct raw_walk w = raw_walk(content); raw_next(&w);)
        /* A damaged call with no id can have no result; the stream stage stands in for it. */
        if (raw_is(raw_get(w.value, "type"), "tool_call") &&
            raw_kind(raw_get(w.value, "id")) == RAW_STRING &&
            !held_find(out, "id", raw_get(w.value, "id")))
            held_append(out, 0, w.value);
    for (size_t i = results; i < c->count; i++)
        free(held_take(out, held_find(out, "id", record_get(context_message(c, i), "id"))));
}

void context_free(struct context *c) {
    buf_free(&c->summary);
    buf_free(&c->lines);
    free(c->messages);
}
