#include "store/history.h"

#include "base/mem.h"
#include "store/selection.h"
#include "json/json.h"
#include "json/raw.h"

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
        if (!stored || type == RECORD_AUDIT || (h->imported && record_type_has(type, TRAIT_LOCAL)))
            continue;
        state_follow(&h->state, r);
        if (type == RECORD_REWIND)
            undo(h, raw_int(record_get(r, "undone"), 0));
        /* A new name or new settings leave the undone turns there to be redone. */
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
        clear |= record_has(h->records[i], TRAIT_CUT);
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

/* Where the prompt that starts at first ends. A message that names no run is a prompt by itself. */
static size_t end_of(const struct history *h, size_t first, size_t limit) {
    struct span run = record_get(h->records[first], "run");
    size_t end = first + 1;
    while (end < limit && (!record_is(h->records[end], "user") ||
                           (run.ptr && span_equal(record_get(h->records[end], "run"), run))))
        end++;
    return end;
}

static void emit_prompt(struct buf *out, const char *key, const struct history *h, size_t first,
                        size_t limit) {
    struct record user = h->records[first];
    auto_jv jv tools = jv_array();
    int64_t turns = 0;
    for (size_t i = first, end = end_of(h, first, limit); i < end; i++) {
        turns += record_is(h->records[i], "user");
        if (!record_is(h->records[i], "assistant"))
            continue;
        for (struct raw_walk w = raw_walk(record_get(h->records[i], "content")); raw_next(&w);) {
            auto_mem char *name = raw_dup(raw_get(w.value, "name"));
            if (name && !json_includes(tools, name))
                json_push(&tools, jv_string(name));
        }
    }
    emit_object(out, key);
    emit_raw(out, "run", record_get(user, "run"));
    emit_int(out, "turns", turns);
    emit_raw(out, "text", record_get(user, record_get(user, "typed").ptr ? "typed" : "text"));
    emit_jv(out, "tools", tools);
    emit_object_end(out);
}

void prompts_emit(struct buf *out, const struct history *h) {
    size_t last = h->count;
    emit_record(out, "prompts");
    emit_array(out, "runs");
    for (size_t at = history_before(h, 1); at < h->count; at = end_of(h, at, h->count)) {
        emit_raw(out, NULL, record_get(h->records[at], "run"));
        last = at;
    }
    emit_array_end(out);
    emit_array(out, "all");
    for (size_t at = history_before(h, 1); at < h->count; at = end_of(h, at, h->count))
        emit_prompt(out, NULL, h, at, h->count);
    emit_array_end(out);
    if (last < h->count)
        emit_prompt(out, "last", h, last, h->count);
    if (h->count < h->total)
        emit_prompt(out, "next", h, h->count, h->total);
    emit_end(out);
}
