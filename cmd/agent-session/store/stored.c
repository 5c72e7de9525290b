#include "store/stored.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "store/catalog.h"
#include "text/text.h"

static void note(size_t *count, const char **first, struct span line) {
    if ((*count)++ == 0 || line.ptr < *first)
        *first = line.ptr;
}

int stored_parse(struct span line, struct buf *scratch, struct record *out, struct damage *damage) {
    struct error ignored;
    int found = record_parse(line, scratch, out, &ignored);
    if (found < 0 || (found > 0 && record_check(*out, &ignored) < 0)) {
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

void state_set(struct state *s, enum record_type type, struct span raw) {
    buf_resize(&s->of[type], 0);
    if (raw.len)
        buf_add(&s->of[type], raw);
}

bool state_given(struct record r, enum record_type type, struct span *value) {
    const struct record_row *row = &record_rows[type];
    if (!record_type_has(type, TRAIT_STATE))
        return false;
    if (record_is(r, row->type)) {
        *value = record_get(r, row->needs[0].member);
        return true;
    }
    if (!record_has(r, TRAIT_CUT) && !record_is(r, "rewind"))
        return false;
    struct span carried = record_get(r, "state"), found = raw_get(carried, row->type);
    *value = raw_kind(found) == row->needs[0].kind ? found : span_of("");
    return raw_kind(carried) == RAW_OBJECT;
}

void state_follow(struct state *s, struct record r) {
    struct span value;
    if (record_is_message(r))
        return;
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        if (state_given(r, type, &value))
            state_set(s, type, value);
}

void state_emit_record(struct buf *out, const struct state *s, enum record_type type) {
    if (s->of[type].len == 0)
        return;
    emit_record(out, record_rows[type].type);
    emit_raw(out, record_rows[type].needs[0].member, state_get(s, type));
    emit_end(out);
}

void state_emit_records(struct buf *out, const struct state *s) {
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        state_emit_record(out, s, type);
}

void state_free(struct state *s) {
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        buf_free(&s->of[type]);
}

/* A compaction's "state": the values in force, and the rest of what its writer gave. */
static void emit_state(struct buf *out, struct span given, const struct state *s) {
    const char *written[RECORD_TYPE_COUNT] = { 0 };
    emit_object(out, "state");
    for (size_t type = 0, count = 0; type < RECORD_TYPE_COUNT; type++) {
        if (!s->of[type].len && !(record_rows[type].traits & TRAIT_LOCAL))
            continue;
        written[count++] = record_rows[type].type;
        emit_raw(out, record_rows[type].type, buf_span(&s->of[type]));
    }
    emit_members(out, given, written);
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
    emit_record(out, record_rows[record_type(r)].type);
    emit_raw(out, "typed", values[TYPED]);
    emit_raw(out, "text", values[TEXT]);
    for (size_t i = 0; i < count; i++)
        emit_raw(out, NULL, others[i]);
    if (record_has(r, TRAIT_CUT))
        emit_state(out, values[STATE], s);
    else
        emit_raw(out, "state", values[STATE]);
    if (values[TIME].ptr)
        emit_raw(out, "time", values[TIME]);
    else
        emit_str(out, "time", clock_stamp(clock_wall_ms()).text);
    emit_end(out);
}

int head_read(struct head *h, struct span text, struct error *err) {
    static const char *const keys[] = { "version", "cwd", "time", "parent_id", "name", NULL };
    char **const members[] = { NULL, &h->cwd, &h->time, &h->parent_id, &h->name };
    auto_buf struct buf scratch = { 0 };
    struct span line, values[COUNT_OF(members)];
    struct record r;
    int found = 0;
    while (found == 0 && span_split(&text, '\n', &line))
        found = record_parse(line, &scratch, &r, &(struct error){ 0 });
    if (found <= 0 || !record_is(r, "session"))
        return 0;
    raw_pick(r.json, keys, values);
    for (size_t i = 1; i < COUNT_OF(members); i++) {
        free(*members[i]);
        *members[i] = raw_dup(values[i]);
    }
    h->audited = raw_true(record_get(r, "audited"));
    int64_t version = raw_int(values[0], SESSION_VERSION);
    if (version > SESSION_VERSION)
        return fail(err, ERR_INPUT,
                    "its format is version %lld, and this program reads up to version %d; "
                    "upgrade to the release that wrote it",
                    (long long)version, SESSION_VERSION);
    return 1;
}

void head_emit(struct buf *out, const struct head *h, const struct state *s) {
    emit_record(out, "session");
    emit_int(out, "version", SESSION_VERSION);
    emit_str(out, "id", h->id.text);
    emit_str(out, "cwd", h->cwd);
    emit_str(out, "time", h->time);
    emit_str(out, "parent_id", h->parent_id);
    if (h->audited)
        emit_bool(out, "audited", true);
    if (s->of[RECORD_NAME].len)
        emit_raw(out, "name", buf_span(&s->of[RECORD_NAME]));
    else
        emit_str(out, "name", h->name);
}

void head_free(struct head *h) {
    free(h->cwd);
    free(h->time);
    free(h->parent_id);
    free(h->name);
    *h = (struct head){ 0 };
}

int mapping_of_fd(struct mapping *m, int fd, const char *label, struct error *err) {
    m->label = mem_strdup(label);
    struct stat st;
    if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
        return fail(err, ERR_IO, "'%s' is not a regular file", label);
    void *mapped = st.st_size ? mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_SHARED, fd, 0) : "";
    if (mapped == MAP_FAILED)
        return fail(err, ERR_IO, "cannot read '%s': %m", label);
    m->text = (struct span){ mapped, (size_t)st.st_size };
    int found = head_read(&m->head, m->text, err);
    if (found < 0)
        return fail_context(err, "%s", label);
    m->has_head = found;
    return 0;
}

int mapping_open(struct mapping *m, const char *path, struct error *err) {
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot open '%s': %m", path);
    m->head.id = catalog_id(path);
    return mapping_of_fd(m, fd, path, err);
}

void mapping_report(const struct mapping *m, struct buf *notices) {
    if (m->text.len == 0)
        record_notice(notices, "warning", "%s is empty, so the session has no history", m->label);
    else if (!m->has_head && !m->damage.skipped)
        record_notice(notices, "warning", "%s has lost its first line; the rest was loaded",
                      m->label);
    damage_report(notices, m->damage, m->text, m->label);
}

void mapping_free(struct mapping *m) {
    if (m->text.len)
        munmap((void *)m->text.ptr, m->text.len);
    free(m->label);
    head_free(&m->head);
    *m = (struct mapping){ 0 };
}
