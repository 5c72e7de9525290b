#include "import/pi.h"

#include "base/mem.h"
#include "import/pi_message.h"
#include "record/usage.h"
#include "store/stored.h"
#include "json/json.h"

enum { OLDEST_VERSION = 2, NEWEST_VERSION = 3 };

#define NONE SIZE_MAX

struct entry {
    struct span line;
    size_t parent;   /* always an earlier entry, or NONE */
    bool on_path;    /* from the last entry to the root */
    bool orphan;     /* its parent is missing, so it follows the entry before it */
    size_t edit;     /* the last context_edit of it, or NONE */
    size_t messages; /* of ours, that were written before it */
};

struct tree {
    struct entry *entries;
    size_t count;
    jv by_id;
    struct buf scratch;
};

/* What has been written so far. */
struct tally {
    size_t messages;
    struct usage usage;
    double cost;
    size_t unknown; /* entries that were left out for that reason */
};

static void tree_free(struct tree *t) {
    free(t->entries);
    jv_free(t->by_id);
    buf_free(&t->scratch);
}

/* The first record decides, unless it is lost: Pi's say "timestamp" where ours say "time". */
bool pi_recognize(struct span text) {
    auto_buf struct buf scratch = { 0 };
    struct record r;
    for (struct span line; span_split(&text, '\n', &line);)
        if (stored_parse(line, &scratch, &r, &(struct damage){ 0 }) > 0)
            return record_get(r, "timestamp").ptr &&
                   (record_is(r, "session") || record_get(r, "parentId").ptr);
    return false;
}

static size_t find(const struct tree *t, struct span raw_id) {
    auto_mem char *id = raw_dup(raw_id);
    return id ? (size_t)json_int(t->by_id, id, -1) : NONE;
}

static int check_version(struct record header, struct error *err) {
    struct span given = record_get(header, "version");
    if (given.ptr && raw_kind(given) != RAW_NUMBER)
        return fail(err, ERR_INPUT, "the \"version\" in its first line is not a number");
    int64_t version = raw_int(given, 1);
    if (version >= OLDEST_VERSION && version <= NEWEST_VERSION)
        return 0;
    return fail(err, ERR_INPUT, "it is in version %lld of Pi's format, and we read %d and %d%s",
                (long long)version, OLDEST_VERSION, NEWEST_VERSION,
                version < OLDEST_VERSION ? "; open it once in Pi, which brings it up to date" : "");
}

static int plant(struct tree *t, struct span text, struct damage *damage, struct error *err) {
    for (struct span line; span_split(&text, '\n', &line);) {
        struct record r;
        /* Pi's compactions are not of our shape, which is no damage. */
        if (record_parse(line, &t->scratch, &r, err) <= 0 || !record_is(r, "compaction")) {
            if (stored_parse(line, &t->scratch, &r, damage) <= 0)
                continue;
        }
        if (record_is(r, "session")) {
            if (check_version(r, err) < 0)
                return -1;
            continue;
        }
        struct span parent = record_get(r, "parentId");
        struct entry e = { .line = line, .parent = find(t, parent), .edit = NONE };
        if ((e.orphan = e.parent == NONE && raw_kind(parent) != RAW_NULL))
            e.parent = t->count - 1;
        auto_mem char *id = raw_dup(record_get(r, "id"));
        if (id)
            json_set(&t->by_id, id, jv_number((double)t->count));
        t->entries = mem_grow(t->entries, t->count, sizeof *t->entries);
        t->entries[t->count++] = e;
    }
    return 0;
}

/* Lent until scratch is used again. */
static struct record entry_at(const struct tree *t, size_t index, struct buf *scratch) {
    struct record r = { 0 };
    struct error ignored;
    record_parse(t->entries[index].line, scratch, &r, &ignored);
    return r;
}

static void mark_path(struct tree *t, struct buf *notices, const char *label) {
    size_t length = 0, orphans = 0;
    for (size_t i = t->count - 1; i != NONE; i = t->entries[i].parent, length++) {
        t->entries[i].on_path = true;
        orphans += t->entries[i].orphan;
        struct record r = entry_at(t, i, &t->scratch);
        size_t target = record_is(r, "context_edit") ? find(t, record_get(r, "targetId")) : NONE;
        if (target != NONE && t->entries[target].edit == NONE)
            t->entries[target].edit = i;
    }
    if (orphans)
        record_notice(notices, "warning",
                      "%s: entries that name a missing parent were joined to the one before: %zu",
                      label, orphans);
    if (length < t->count)
        record_notice(notices, "info", "%s: entries on abandoned branches were left out: %zu",
                      label, t->count - length);
}

static void emit_compaction(struct buf *out, const struct tree *t, size_t index, struct record r,
                            const struct tally *tally) {
    size_t first = find(t, record_get(r, "firstKeptEntryId"));
    bool keeps = first < index && t->entries[first].on_path;
    emit_record(out, "compaction");
    emit_raw(out, "summary", record_get(r, "summary"));
    emit_int(out, "kept", keeps ? (int64_t)(tally->messages - t->entries[first].messages) : 0);
    emit_str(out, "reason", "threshold");
    emit_object(out, "state");
    usage_emit(out, "usage", tally->usage);
    emit_number(out, "cost_usd", tally->cost);
    emit_object_end(out);
}

static bool emit_message(struct buf *out, const struct tree *t, size_t index, struct record r) {
    struct span message = record_is(r, "message") ? record_get(r, "message") : r.json;
    struct span content = raw_get(message, "content");
    auto_buf struct buf scratch = { 0 };
    if (t->entries[index].edit != NONE) {
        struct span change =
            record_get(entry_at(t, t->entries[index].edit, &scratch), "replacement");
        if (raw_kind(change) != RAW_OBJECT)
            return false;
        content = raw_get(change, "content");
    }
    if (record_is(r, "message"))
        return pi_message_emit(out, message, content);
    if (record_is(r, "custom_message"))
        pi_user_emit(out, "", content);
    else if (record_is(r, "branch_summary"))
        pi_user_emit(out, "We tried another way first, and came back. In short:\n\n",
                     record_get(r, "summary"));
    else
        return false;
    return true;
}

/* Whether an entry that gave no record was meant to give none. */
static bool is_silent(struct record r) {
    static const char *const types[] = { "model_change", "thinking_level_change", "usage", "label",
                                         "custom",       "context_edit" };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (record_is(r, types[i]))
            return true;
    struct span role = raw_get(record_get(r, "message"), "role");
    return raw_is(role, "system") || raw_is(role, "bashExecution");
}

static void convert(struct buf *out, struct tree *t, size_t index, struct tally *tally) {
    struct record r = entry_at(t, index, &t->scratch);
    size_t start = out->len;
    t->entries[index].messages = tally->messages;
    if (record_is(r, "session_info")) { /* Pi takes the name from any branch */
        struct span name = record_get(r, "name");
        emit_record(out, "name");
        emit_raw(out, "name", raw_kind(name) == RAW_STRING ? name : span_of("\"\""));
    } else if (!t->entries[index].on_path) {
        return;
    } else if (record_is(r, "compaction")) {
        emit_compaction(out, t, index, r, tally);
    } else if (!emit_message(out, t, index, r)) {
        tally->unknown += t->entries[index].edit == NONE && !is_silent(r);
        return;
    }
    emit_raw(out, "time", record_get(r, "timestamp"));
    emit_end(out);
    struct record made = record_trust(span_skip(buf_span(out), start));
    tally->messages += record_is_message(made);
    usage_add(&tally->usage, usage_of(record_get(made, "usage")));
    tally->cost += raw_number(record_get(made, "cost_usd"), 0);
}

int pi_convert(struct buf *out, struct span text, struct buf *notices, const char *label,
               struct error *err) {
    __attribute__((cleanup(tree_free))) struct tree t = { .by_id = jv_object() };
    struct damage damage = { 0 };
    if (plant(&t, text, &damage, err) < 0)
        return -1;
    damage_report(notices, damage, text, label);
    mark_path(&t, notices, label);
    struct tally tally = { 0 };
    for (size_t i = 0; i < t.count; i++)
        convert(out, &t, i, &tally);
    if (tally.unknown)
        record_notice(notices, "warning", "%s: entries of unknown types were left out: %zu", label,
                      tally.unknown);
    return 0;
}
