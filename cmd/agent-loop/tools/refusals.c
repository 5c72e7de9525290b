#include "tools/refusals.h"

#include "base/mem.h"
#include "record/call.h"

static void note_flag(struct refusals *r, struct span needs) {
    auto_mem char *flag = raw_dup(needs);
    if (flag)
        json_set(&r->flags, flag, jv_true());
}

void refusals_note(struct refusals *r, struct span call, struct span result, bool is_last) {
    bool failed = raw_true(raw_get(result, "is_error"));
    struct span details = failed ? raw_get(result, "details") : (struct span){ 0 };
    struct span needs = raw_get(details, "needs");
    if (is_last)
        r->last_unasked = raw_kind(needs) == RAW_STRING;
    note_flag(r, needs);
    if (!raw_true(raw_get(details, "blocked")))
        return;
    emit_object(&r->list, NULL);
    emit_raw(&r->list, "id", raw_get(call, "id"));
    emit_raw(&r->list, "name", raw_get(call, "name"));
    emit_raw(&r->list, "subject", call_subject(raw_get(call, "input")));
    emit_raw(&r->list, "reason", raw_get(result, "content"));
    emit_raw(&r->list, "needs", needs);
    emit_object_end(&r->list);
}

void refusals_adopt(struct refusals *r, struct span list) {
    for (struct raw_walk w = raw_walk(list); raw_next(&w);) {
        emit_raw(&r->list, NULL, w.value);
        note_flag(r, raw_get(w.value, "needs"));
    }
}

enum progress refusals_report(const struct refusals *r, struct core *core) {
    auto_buf struct buf flags = { 0 };
    for (struct json_walk w = json_walk(r->flags); json_next(&w);)
        buf_printf(&flags, " %s", w.key);
    if (r->last_unasked)
        return core_fail_as(core, "error_needs_approval", ERR_POLICY,
                            "the last call needed approval, and nobody could be asked; pass%s",
                            buf_str(&flags));
    if (flags.len)
        record_notice(&core->events, "warning",
                      "calls were refused, as nobody could be asked; to allow them, pass%s",
                      buf_str(&flags));
    return DONE;
}

void refusals_free(struct refusals *r) {
    buf_free(&r->list);
    jv_free(r->flags);
    *r = (struct refusals){ 0 };
}
