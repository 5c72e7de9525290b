#include "store/context.h"

#include "base/mem.h"
#include "text/utf8.h"

static size_t count_in(struct record r, const char *key) {
    int64_t count = raw_int(record_get(r, key), INT32_MAX);
    return count < 0 ? 0 : count > INT32_MAX ? INT32_MAX : (size_t)count;
}

static void keep(struct context *c, struct span line) {
    c->lines = mem_grow(c->lines, c->count, sizeof *c->lines);
    c->lines[c->count++] = line;
}

static void bound(struct context *c, size_t room) {
    if (!c->bounded || room < c->room)
        c->room = room;
    c->bounded = true;
}

static void meet_message(struct context *c, struct span line) {
    if (c->dropping) {
        c->dropping--;
    } else if (!c->bounded || c->room) {
        keep(c, line);
        c->room -= c->bounded;
    }
}

/* It may have been a message. So it counts as one that is dropped, but not as one that is kept; and
 * in case it was none, there is room for the undone message that would then come back. */
static void meet_damage(struct context *c) {
    if (c->dropping) {
        c->dropping--;
        c->room += c->room > 0;
    }
}

/* The record that is met first is the latest, so it wins. */
static void meet_state(struct context *c, struct record r, enum stored_kind kind) {
    bool carries = raw_kind(record_get(r, "state")) == RAW_OBJECT &&
                   (kind == STORED_COMPACTION || kind == STORED_REWIND);
    struct state given = { 0 };
    state_follow(&given, r);
    if (!c->has_name && (c->has_name = carries || kind == STORED_NAME))
        state_set(&c->state.name, buf_span(&given.name));
    if (!c->has_todos && (c->has_todos = carries || kind == STORED_TODOS))
        state_set(&c->state.todos, buf_span(&given.todos));
    state_free(&given);
}

static void meet_compaction(struct context *c, struct record r, struct span line) {
    if (!c->bounded)
        keep(c, line);
    size_t kept = count_in(r, "kept");
    bound(c, kept > c->dropping ? kept - c->dropping : 0);
}

/* Its records are taken from the line as it lies in the file, since a mended copy will not last. */
static void meet_rewind(struct context *c, struct record r, struct span line,
                        struct damage *damage) {
    auto_mem struct span *records = NULL;
    size_t count = 0;
    line = utf8_without_bom(line);
    for (struct raw_walk w = raw_walk(raw_get(line, "records")); raw_next(&w);) {
        records = mem_grow(records, count, sizeof *records);
        records[count++] = w.value;
    }
    while (count > 0)
        context_offer(c, records[--count], damage);
    if (raw_true(record_get(r, "clear")))
        bound(c, 0);
    else if (record_get(r, "drop").ptr)
        c->dropping += count_in(r, "drop");
}

bool context_offer(struct context *c, struct span line, struct damage *damage) {
    /* Until something is being counted, checking can wait for the writing, which a reader overlaps.
     */
    if (!c->bounded && !c->dropping && record_is_message(record_trust(line))) {
        keep(c, line);
        return true;
    }
    auto_buf struct buf scratch = { 0 };
    struct damage seen = *damage;
    struct record r;
    int found = stored_parse(line, &scratch, &r, &seen);
    if (found < 0) {
        *damage = seen; /* repairs are noted later, when a line is written */
        meet_damage(c);
    }
    enum stored_kind kind = found > 0 ? stored_kind(r) : STORED_NOT;
    if (kind == STORED_MESSAGE)
        meet_message(c, line);
    else if (kind != STORED_NOT)
        meet_state(c, r, kind);
    if (kind == STORED_COMPACTION)
        meet_compaction(c, r, line);
    if (kind == STORED_REWIND)
        meet_rewind(c, r, line, damage);
    return !(c->bounded && c->room == 0 && c->has_name && c->has_todos);
}

void context_select(struct context *c, struct span text, struct damage *damage) {
    for (const char *end = text.ptr + text.len; end > text.ptr;) {
        const char *lf = memrchr(text.ptr, '\n', (size_t)(end - text.ptr));
        if (!context_offer(c, span_between(lf ? lf + 1 : text.ptr, end), damage) || !lf)
            return;
        end = lf;
    }
}

/* Damage may have changed how many messages come before a compaction. */
static void forward(struct buf *out, struct record r, size_t written) {
    if (!record_is(r, "compaction") || count_in(r, "kept") == written) {
        record_forward(out, r);
        return;
    }
    emit_object(out, NULL);
    emit_members(out, r.json, (const char *const[]){ "kept", NULL });
    emit_int(out, "kept", (int64_t)written);
    emit_end(out);
}

int context_write(const struct context *c, struct sink *out, struct damage *damage,
                  struct error *err) {
    auto_buf struct buf scratch = { 0 };
    for (size_t i = c->count, written = 0; i-- > 0;) {
        struct record r;
        if (stored_parse(c->lines[i], &scratch, &r, damage) > 0)
            forward(&out->data, r, written++);
        if (sink_spill(out, err) < 0)
            return -1;
    }
    state_emit_records(&out->data, &c->state);
    return 0;
}

void context_free(struct context *c) {
    free(c->lines);
    state_free(&c->state);
    *c = (struct context){ 0 };
}
