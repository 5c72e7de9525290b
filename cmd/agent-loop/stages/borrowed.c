#include "stages/borrowed.h"

#include "base/mem.h"
#include "machine/state.h"

static bool borrower_listens(const struct machine *m) {
    return m->stages[STAGE_HOOK].state >= STAGE_STARTING;
}

void borrowed_start(struct machine *m, struct record call) {
    held_append(&m->borrowed, 0, call.json);
    record_forward(stage_out(m, STAGE_TOOL), call);
}

bool borrowed_take(struct machine *m, struct record r) {
    if (!m->borrowed.first || !span_starts(r.type, "tool_"))
        return false;
    struct held *call = held_find(&m->borrowed, "id", record_get(r, "id"));
    if (!call || !record_is(r, "tool_result"))
        return call != NULL;
    free(held_take(&m->borrowed, call));
    if (borrower_listens(m))
        record_forward(stage_out(m, STAGE_HOOK), r);
    return true;
}

void borrowed_fail(struct machine *m, const struct error *why) {
    for (const struct held *h = m->borrowed.first; h && borrower_listens(m); h = h->next)
        record_failed_call(stage_out(m, STAGE_HOOK), h->record.json, why->message);
    held_clear(&m->borrowed);
}
