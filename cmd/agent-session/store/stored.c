#include "store/stored.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "text/utf8.h"

struct need {
    const char *field;
    enum raw_kind kind;
};

static const struct shape {
    const char *type;
    enum stored_kind kind;
    struct need needs[3];
} shapes[] = {
    { "user", STORED_MESSAGE, { { "text", RAW_STRING } } },
    { "assistant", STORED_MESSAGE, { { "content", RAW_ARRAY } } },
    { "tool_result", STORED_MESSAGE, { { "id", RAW_STRING } } },
    { "compaction", STORED_COMPACTION, { { "summary", RAW_STRING }, { "kept", RAW_NUMBER } } },
    { "name", STORED_NAME, { { "name", RAW_STRING } } },
    { "todos", STORED_TODOS, { { "tasks", RAW_ARRAY } } },
    { "rewind", STORED_REWIND, { { "undone", RAW_NUMBER } } },
    { 0 },
};

static const struct shape *shape_of(struct record r) {
    const struct shape *shape = shapes;
    while (shape->type && !record_is(r, shape->type))
        shape++;
    return shape;
}

enum stored_kind stored_kind(struct record r) {
    return shape_of(r)->kind;
}

int stored_check(struct record r, struct error *err) {
    static const char *const kinds[] = {
        [RAW_STRING] = "a string", [RAW_ARRAY] = "a list", [RAW_NUMBER] = "a number"
    };
    if (r.json.len > LIMIT_RECORD)
        return fail(err, ERR_TOO_BIG, "a record is past the limit of %zu MiB", LIMIT_RECORD / MIB);
    const struct shape *shape = shape_of(r);
    for (const struct need *need = shape->needs; need->field; need++)
        if (raw_kind(record_get(r, need->field)) != need->kind)
            return fail(err, ERR_INPUT, "a %s record needs \"%s\", %s; see agent-protocol(7)",
                        shape->type, need->field, kinds[need->kind]);
    return 0;
}

static void note(size_t *count, const char **first, struct span line) {
    if ((*count)++ == 0 || line.ptr < *first)
        *first = line.ptr;
}

int stored_parse(struct span line, struct buf *scratch, struct record *out, struct damage *damage) {
    struct error ignored;
    int found = record_parse(line, scratch, out, &ignored);
    if (found < 0 || (found > 0 && stored_check(*out, &ignored) < 0)) {
        note(&damage->skipped, &damage->first_skipped, line);
        return -1;
    }
    if (found > 0 && out->json.ptr == scratch->data && utf8_valid_length(line) < line.len)
        note(&damage->repaired, &damage->first_repaired, line);
    return found;
}

/* Counts from the top of the file, a cost that only damage incurs. */
static void report(struct buf *notices, const char *label, struct span before, size_t count,
                   const char *what) {
    size_t number = 1;
    for (struct span line; span_split(&before, '\n', &line);)
        number += line.ptr + line.len < before.ptr;
    if (count == 1)
        record_notice(notices, "warning", "%s: line %zu: %s", label, number, what);
    else
        record_notice(notices, "warning", "%s: line %zu and %zu more: %s", label, number, count - 1,
                      what);
}

void damage_report(struct buf *notices, struct damage damage, struct span text, const char *label) {
    if (damage.skipped)
        report(notices, label, span_between(text.ptr, damage.first_skipped), damage.skipped,
               "damaged, and skipped; the rest was loaded");
    if (damage.repaired)
        report(notices, label, span_between(text.ptr, damage.first_repaired), damage.repaired,
               "bytes that are not UTF-8 were read as U+FFFD");
}

void state_set(struct buf *member, struct span raw) {
    buf_resize(member, 0);
    buf_add(member, raw);
}

void state_follow(struct state *s, struct record r) {
    enum stored_kind kind = stored_kind(r);
    if (kind == STORED_NAME)
        state_set(&s->name, record_get(r, "name"));
    if (kind == STORED_TODOS)
        state_set(&s->todos, record_get(r, "tasks"));
    if (kind != STORED_COMPACTION && kind != STORED_REWIND)
        return;
    struct span carried = record_get(r, "state");
    struct span name = raw_get(carried, "name"), todos = raw_get(carried, "todos");
    if (raw_kind(carried) != RAW_OBJECT)
        return;
    state_set(&s->name, raw_kind(name) == RAW_STRING ? name : span_of(""));
    state_set(&s->todos, raw_kind(todos) == RAW_ARRAY ? todos : span_of(""));
}

static void emit_one(struct buf *out, const char *type, const char *key, const struct buf *value) {
    if (value->len == 0)
        return;
    emit_record(out, type);
    emit_raw(out, key, buf_span(value));
    emit_end(out);
}

void state_emit_records(struct buf *out, const struct state *s) {
    emit_one(out, "name", "name", &s->name);
    emit_one(out, "todos", "tasks", &s->todos);
}

void state_free(struct state *s) {
    buf_free(&s->name);
    buf_free(&s->todos);
}

static void emit_state(struct buf *out, struct span given, const struct state *s) {
    emit_object(out, "state");
    emit_raw(out, "name", s->name.len ? buf_span(&s->name) : raw_get(given, "name"));
    emit_raw(out, "todos", s->todos.len ? buf_span(&s->todos) : raw_get(given, "todos"));
    emit_members(out, given, (const char *const[]){ "name", "todos", NULL });
    emit_object_end(out);
}

void stored_emit(struct buf *out, struct record r, const struct state *s) {
    /* What was typed goes first: a listing finds its title in the first page of the file. */
    static const char *const keys[] = { "type", "typed", "text", "state", "time" };
    enum { TYPE, TYPED, TEXT, STATE, TIME, KEYS };
    struct span values[KEYS] = { 0 };
    auto_mem struct span *others = NULL;
    size_t count = 0;
    for (struct raw_walk w = raw_walk(r.json); raw_next(&w);) { /* once, since a result is long */
        size_t key = 0;
        while (key < KEYS && !raw_is(w.key, keys[key]))
            key++;
        if (key == KEYS) {
            others = mem_grow(others, count, sizeof *others);
            others[count++] = span_between(w.key.ptr, w.value.ptr + w.value.len);
        } else if (!values[key].ptr) {
            values[key] = w.value;
        }
    }
    emit_record(out, shape_of(r)->type);
    emit_raw(out, "typed", values[TYPED]);
    emit_raw(out, "text", values[TEXT]);
    for (size_t i = 0; i < count; i++)
        emit_raw(out, NULL, others[i]);
    if (stored_kind(r) == STORED_COMPACTION)
        emit_state(out, values[STATE], s);
    else
        emit_raw(out, "state", values[STATE]);
    if (values[TIME].ptr)
        emit_raw(out, "time", values[TIME]);
    else
        emit_str(out, "time", clock_stamp(clock_wall_ms()).text);
    emit_end(out);
}
