#include "run/spend.h"

#include <math.h>

#include "json/emit.h"
#include "json/raw.h"

struct spend spend_of(struct span object) {
    struct span found[2];
    raw_pick(object, (const char *[]){ "usage", "cost_usd", NULL }, found);
    struct usage usage = usage_of(found[0]);
    return (struct spend){ usage, raw_number(found[1], 0),
                           usage_sum(usage) > 0 && raw_kind(found[1]) != RAW_NUMBER };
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
