#include "store/history.h"

#include "base/mem.h"

/* Moves a mended record out of the scratch buffer, which the next line would overwrite. */
static void adopt(struct history *h, struct buf *scratch) {
    h->mended = mem_grow(h->mended, h->mended_count, sizeof *h->mended);
    h->mended[h->mended_count++] = scratch->data;
    *scratch = (struct buf){ 0 };
}

static void undo(struct history *h, int64_t turns) {
    h->count = h->total;
    for (size_t i = h->total; turns > 0 && i-- > 0;) {
        if (record_is(h->records[i], "user")) {
            h->count = i;
            turns--;
        }
    }
}

void history_read(struct history *h, struct span text, struct damage *damage) {
    auto_buf struct buf scratch = { 0 };
    size_t slots = 0;
    for (struct span line; span_split(&text, '\n', &line);) {
        struct record r;
        if (stored_parse(line, &scratch, &r, damage) <= 0)
            continue;
        enum record_type type = record_type(r);
        bool stored = record_type_has(type, TRAIT_STORED);
        h->foreign += !stored && type != RECORD_SESSION;
        if (!stored || (h->imported && record_type_has(type, TRAIT_LOCAL)))
            continue;
        state_follow(&h->state, r);
        if (type == RECORD_REWIND)
            undo(h, raw_int(record_get(r, "undone"), 0));
        /* Naming a session is not going on with it: what is undone can still be redone. */
        if (type == RECORD_REWIND || (record_type_has(type, TRAIT_LASTING) && h->count < h->total))
            continue;
        if (r.json.ptr == scratch.data)
            adopt(h, &scratch);
        if (h->count == slots)
            h->records = mem_grow(h->records, slots++, sizeof *h->records);
        h->records[h->count++] = r;
        h->total = h->count;
    }
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        if (!record_type_has(type, TRAIT_LASTING) ||
            (h->imported && record_type_has(type, TRAIT_LOCAL)))
            buf_free(&h->state.of[type]);
}

size_t history_turns(const struct history *h, size_t count) {
    size_t turns = 0;
    for (size_t i = 0; i < count; i++)
        turns += record_is(h->records[i], "user");
    return turns;
}

size_t history_before(const struct history *h, size_t turn) {
    for (size_t i = 0; i < h->total; i++)
        if (record_is(h->records[i], "user") && --turn == 0)
            return i;
    return h->total;
}

void history_emit_lasting(struct buf *out, const struct history *h) {
    struct state shown = { 0 };
    for (size_t i = 0; i < h->count; i++)
        state_follow(&shown, h->records[i]);
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        if (!span_equal(state_get(&shown, type), state_get(&h->state, type)))
            state_emit_record(out, &h->state, type);
    state_free(&shown);
}

void history_free(struct history *h) {
    for (size_t i = 0; i < h->mended_count; i++)
        free(h->mended[i]);
    free(h->mended);
    free(h->records);
    state_free(&h->state);
    *h = (struct history){ 0 };
}
