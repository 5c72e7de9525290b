#include "commands/breakdown.h"

#include "clearing/standins.h"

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

void breakdown_emit(struct buf *out, const struct model *m) {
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
