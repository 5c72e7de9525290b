#include "transcript/totals.h"

#include <math.h>

enum { TOKENS_PER_IMAGE = 1500 };

struct spend spend_of(struct span object) {
    struct span found[2];
    raw_pick(object, (const char *[]){ "usage", "cost_usd", NULL }, found);
    struct usage usage = usage_of(found[0]);
    return (struct spend){ usage, raw_number(found[1], 0),
                           usage_sum(usage) > 0 && raw_kind(found[1]) != RAW_NUMBER };
}

struct spend spend_in(struct record message) {
    if (record_is(message, "assistant") || record_is(message, "user"))
        return spend_of(message.json);
    if (record_is(message, "tool_result") && raw_is(record_get(message, "name"), "spawn_agent"))
        return spend_of(record_get(message, "details"));
    return (struct spend){ 0 };
}

void spend_add(struct spend *total, struct spend more) {
    usage_add(&total->usage, more.usage);
    total->cost += more.cost;
    total->unpriced = total->unpriced || more.unpriced;
}

void spend_emit(struct buf *out, const char *cost_key, struct spend s) {
    usage_emit(out, "usage", s.usage);
    emit_number(out, cost_key, s.unpriced ? NAN : s.cost);
}

int64_t tokens_in_message(struct record message) {
    struct span found[4];
    raw_pick(message.json, (const char *[]){ "text", "content", "images", "environment", NULL },
             found);
    int64_t tokens = tokens_in(found[0].len + found[1].len + found[3].len + 1);
    for (struct raw_walk w = raw_walk(found[2]); raw_next(&w);)
        tokens += TOKENS_PER_IMAGE;
    return tokens;
}
