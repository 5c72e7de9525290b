#include "store/selection.h"

#include "base/mem.h"
#include "text/text.h"

static size_t count_in(struct record r, const char *key) {
    int64_t count = raw_int(record_get(r, key), INT32_MAX);
    return count < 0 ? 0 : count > INT32_MAX ? INT32_MAX : (size_t)count;
}

static void keep(struct selection *c, struct span line) {
    c->lines = mem_grow(c->lines, c->count, sizeof *c->lines);
    c->lines[c->count++] = line;
}

static void bound(struct selection *c, size_t room) {
    if (!c->bounded || room < c->room)
        c->room = room;
    c->bounded = true;
}

static void meet_message(struct selection *c, struct span line) {
    if (c->dropping) {
        c->dropping--;
    } else if (!c->bounded || c->room) {
        keep(c, line);
        c->room -= c->bounded;
    }
}

/* A damaged line may have been a message. It counts against a rewind's drop, but not against a
 * compaction's kept; if it was no message, the extra room lets the undone one come back. */
static void meet_damage(struct selection *c) {
    if (c->dropping) {
        c->dropping--;
        c->room += c->room > 0;
    }
}

/* The record that is met first is the latest, so it wins. */
static void meet_state(struct selection *c, struct record r) {
    struct span value;
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        if (!c->known[type] && (c->known[type] = state_given(r, type, &value)))
            state_set(&c->state, type, value);
}

static bool knows_all_state(const struct selection *c) {
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        if (record_type_has(type, TRAIT_STATE) && !c->known[type])
            return false;
    return true;
}

static void meet_cut(struct selection *c, struct record r, struct span line) {
    if (!c->bounded)
        keep(c, line);
    size_t kept = count_in(r, "kept");
    bound(c, kept > c->dropping ? kept - c->dropping : 0);
}

/* A rewind's records are lent from the line in the file, since a mended copy will not last. */
static void meet_rewind(struct selection *c, struct record r, struct span line,
                        struct damage *damage) {
    auto_mem struct span *records = NULL;
    size_t count = 0;
    line = utf8_without_bom(line);
    for (struct raw_walk w = raw_walk(raw_get(line, "records")); raw_next(&w);) {
        records = mem_grow(records, count, sizeof *records);
        records[count++] = w.value;
    }
    while (count > 0)
        selection_offer(c, records[--count], damage);
    if (raw_true(record_get(r, "clear")))
        bound(c, 0);
    else if (record_get(r, "drop").ptr)
        c->dropping += count_in(r, "drop");
}

bool selection_offer(struct selection *c, struct span line, struct damage *damage) {
    /* While no compaction or rewind counts messages, checking one waits for selection_write(),
     * which runs while its reader is at work. */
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
    enum record_type type = found > 0 ? record_type(r) : RECORD_OTHER;
    if (record_type_has(type, TRAIT_MESSAGE))
        meet_message(c, line);
    else if (record_type_has(type, TRAIT_STORED))
        meet_state(c, r);
    if (record_type_has(type, TRAIT_CUT))
        meet_cut(c, r, line);
    if (type == RECORD_REWIND)
        meet_rewind(c, r, line, damage);
    return !(c->bounded && c->room == 0 && knows_all_state(c));
}

void selection_read(struct selection *c, struct span text, struct damage *damage) {
    for (const char *end = text.ptr + text.len; end > text.ptr;) {
        const char *lf = memrchr(text.ptr, '\n', (size_t)(end - text.ptr));
        if (!selection_offer(c, span_between(lf ? lf + 1 : text.ptr, end), damage) || !lf)
            return;
        end = lf;
    }
}

/* Damage may have changed how many messages come before a compaction. */
static void forward(struct buf *out, struct record r, size_t written) {
    if (!record_has(r, TRAIT_CUT) || count_in(r, "kept") == written) {
        record_forward(out, r);
        return;
    }
    emit_object(out, NULL);
    emit_members(out, r.json, (const char *const[]){ "kept", NULL });
    emit_int(out, "kept", (int64_t)written);
    emit_end(out);
}

int selection_write(const struct selection *c, struct sink *out, struct damage *damage,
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

void selection_free(struct selection *c) {
    free(c->lines);
    state_free(&c->state);
    *c = (struct selection){ 0 };
}
