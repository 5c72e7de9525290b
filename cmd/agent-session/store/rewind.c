#include "store/rewind.h"

#include "store/context.h"
#include "store/history.h"
#include "json/raw.h"

static int find_turn(const struct history *h, struct rewind to, size_t *turn, struct error *err) {
    int64_t done = (int64_t)history_turns(h, h->count), all = (int64_t)history_turns(h, h->total);
    if (to.before < 0 || to.before > all + 1)
        return fail(err, ERR_INPUT, "there is no turn %lld; the session has %lld",
                    (long long)to.before, (long long)all);
    if (!to.before && to.back > done)
        return done ? fail(err, ERR_INPUT, "only %lld can be undone", (long long)done)
                    : fail(err, ERR_INPUT, "there is nothing to undo");
    if (!to.before && to.back < done - all)
        return all > done ? fail(err, ERR_INPUT, "only %lld can be redone", (long long)(all - done))
                          : fail(err, ERR_INPUT, "there is nothing to redo");
    *turn = (size_t)(to.before ? to.before : done + 1 - to.back);
    return 0;
}

/* Says how to get from the live context to that of the first count records. Counting will not do
 * across a compaction, whose messages a reader has forgotten, nor among damaged lines. */
static void emit_change(struct buf *out, const struct history *h, size_t count,
                        const struct selection *target, bool damaged) {
    size_t from = count < h->count ? count : h->count, to = count + h->count - from, messages = 0;
    bool clear = damaged;
    for (size_t i = from; i < to; i++) {
        clear |= record_is(h->records[i], "compaction");
        messages += record_is_message(h->records[i]);
    }
    if (!clear && count < h->count) {
        emit_int(out, "drop", (int64_t)messages);
        return;
    }
    if (clear)
        emit_bool(out, "clear", true);
    emit_array(out, "records");
    for (size_t i = clear ? target->count : messages; i-- > 0;)
        emit_raw(out, NULL, target->lines[i]);
    emit_array_end(out);
}

int rewind_emit(struct buf *out, struct span text, struct rewind to, struct error *err) {
    auto_history struct history h = { 0 };
    struct damage damage = { 0 };
    history_read(&h, text, &damage);
    size_t turn;
    if (find_turn(&h, to, &turn, err) < 0)
        return -1;
    size_t count = history_before(&h, turn);
    if (count == h.count)
        return 0;

    auto_selection struct selection target = { 0 };
    for (size_t i = count; i-- > 0 && selection_offer(&target, h.records[i].json, &damage);)
        continue;
    size_t start = out->len;
    emit_record(out, "rewind");
    emit_int(out, "undone", (int64_t)(history_turns(&h, h.total) + 1 - turn));
    emit_object(out, "state");
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        emit_raw(out, record_rows[type].type,
                 state_get(record_type_has(type, TRAIT_LASTING) ? &h.state : &target.state, type));
    emit_object_end(out);
    emit_change(out, &h, count, &target, damage.skipped > 0);
    emit_end(out);

    /* The records lie two levels deeper in it, and readers skip a line that is too deep. */
    auto_buf struct buf scratch = { 0 };
    struct span line = span_skip(buf_span(out), start);
    if (check_json(&line, &scratch, err) == 0)
        return 0;
    buf_resize(out, start);
    return fail_context(err, "a message cannot be brought back; fork the session instead");
}
