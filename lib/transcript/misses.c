#include "transcript/misses.h"

#include "record/usage.h"

enum { LEAST_CACHED = 1024 }; /* providers cache in steps of up to so many tokens */

struct miss misses_follow(struct misses *m, struct record r) {
    if (record_has(r, TRAIT_CUT))
        m->edit = raw_true(record_get(r, "cold")) ? "expiry" : record_rows[record_type(r)].type;
    if (record_is(r, "rewind"))
        m->edit = "undo";
    if (!record_is(r, "assistant"))
        return (struct miss){ 0 };
    enum { USAGE, MODEL, PROMPT, PLAN, COUNT };
    struct span found[COUNT];
    raw_pick(r.json, (const char *[]){ "usage", "model", "prompt", "plan", NULL }, found);
    struct usage usage = usage_of(found[USAGE]);
    struct misses now = { usage_sum(usage) - usage.output, span_hash(found[MODEL]),
                          span_hash(found[PROMPT]),
                          m->cached || usage.cache_read || usage.cache_write, .last = m->last };
    if (now.sent == 0 || raw_true(found[PLAN]))
        return (struct miss){ 0 };
    struct miss miss = { (m->sent < now.sent ? m->sent : now.sent) - usage.cache_read,
                         now.model != m->model     ? "model"
                         : m->edit                 ? m->edit
                         : now.prompt != m->prompt ? "prompt"
                                                   : "expiry" };
    if (m->cached && miss.tokens > LEAST_CACHED)
        now.last = miss;
    else
        miss = (struct miss){ 0 };
    *m = now;
    return miss;
}
