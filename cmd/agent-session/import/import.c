#include "import/import.h"

#include "base/mem.h"
#include "import/foreign.h"
#include "io/file.h"
#include "record/record.h"
#include "record/usage.h"
#include "store/stored.h"
#include "text/text.h"
#include "json/json.h"

static bool block_is(struct span block, const char *type) {
    return raw_is(raw_get(block, "type"), type);
}

static void emit_content(struct buf *out, const char *key, const char *lead, struct span content) {
    auto_buf struct buf text = { 0 };
    auto_buf struct buf images = { 0 };
    buf_puts(&text, lead);
    raw_text(&text, content);
    for (struct raw_walk w = raw_walk(content); raw_next(&w);) {
        if (block_is(w.value, "text")) {
            buf_puts(&text, text.len ? "\n" : "");
            raw_text(&text, raw_get(w.value, "text"));
        } else if (block_is(w.value, "image")) {
            emit_object(&images, NULL);
            emit_raw(&images, "media_type", raw_get(w.value, "mimeType"));
            emit_raw(&images, "data", raw_get(w.value, "data"));
            emit_object_end(&images);
        }
    }
    emit_text(out, key, buf_span(&text));
    emit_elements(out, "images", &images);
}

/* Opens a user record that starts with lead, for raw content: a string, or blocks. */
static void pi_user_emit(struct buf *out, const char *lead, struct span content) {
    emit_record(out, "user");
    emit_content(out, "text", lead, content);
}

/* Signatures are left behind: they vouch for a conversation under Pi's prompt and tools. */
static void emit_block(struct buf *out, struct span block) {
    bool call = block_is(block, "toolCall"), thinking = block_is(block, "thinking");
    struct span text = raw_get(block, thinking ? "thinking" : "text");
    if (!call && (raw_inside(text).len == 0 || raw_true(raw_get(block, "redacted"))))
        return;
    emit_object(out, NULL);
    emit_str(out, "type", call ? "tool_call" : thinking ? "thinking" : "text");
    if (call) {
        struct span input = raw_get(block, "arguments");
        emit_raw(out, "id", raw_get(block, "id"));
        emit_raw(out, "name", raw_get(block, "name"));
        emit_raw(out, "input", raw_kind(input) == RAW_OBJECT ? input : span_of("{}"));
    } else {
        emit_raw(out, "text", text);
    }
    emit_object_end(out);
}

static const char *stop_of(struct span reason) {
    static const char *const stops[][2] = {
        { "toolUse", "tool_use" },
        { "length", "length" },
        { "error", "error" },
        { "aborted", "cancelled" },
    };
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        if (raw_is(reason, stops[i][0]))
            return stops[i][1];
    return "end";
}

static void emit_assistant(struct buf *out, struct span message, struct span content) {
    emit_record(out, "assistant");
    emit_array(out, "content");
    if (raw_kind(content) == RAW_STRING) {
        emit_object(out, NULL);
        emit_str(out, "type", "text");
        emit_raw(out, "text", content);
        emit_object_end(out);
    }
    for (struct raw_walk w = raw_walk(content); raw_next(&w);)
        emit_block(out, w.value);
    emit_array_end(out);
    emit_raw(out, "model", raw_get(message, "model"));
    emit_str(out, "stop", stop_of(raw_get(message, "stopReason")));
    struct span theirs = raw_get(message, "usage");
    struct usage usage = usage_of(theirs);
    usage.cache_read = raw_int(raw_get(theirs, "cacheRead"), 0);
    usage.cache_write = raw_int(raw_get(theirs, "cacheWrite"), 0);
    usage_emit(out, "usage", usage);
    emit_raw(out, "cost_usd", raw_get(raw_get(theirs, "cost"), "total"));
}

static void emit_result(struct buf *out, struct span message, struct span content) {
    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(message, "toolCallId"));
    emit_raw(out, "name", raw_get(message, "toolName"));
    emit_bool(out, "is_error", raw_true(raw_get(message, "isError")));
    emit_content(out, "content", "", content);
}

/* A command that the user ran with "!". */
static void emit_shell(struct buf *out, struct span message) {
    auto_buf struct buf text = { 0 };
    buf_puts(&text, "I ran a command myself.\n$ ");
    raw_text(&text, raw_get(message, "command"));
    buf_putc(&text, '\n');
    raw_text(&text, raw_get(message, "output"));
    int64_t status = raw_int(raw_get(message, "exitCode"), 0);
    if (status)
        buf_printf(&text, "\n[exit status %lld]", (long long)status);
    emit_record(out, "user");
    emit_text(out, "text", buf_span(&text));
}

/* Opens a record for one of Pi's messages, with content in place of its own, and returns true; or
 * returns false if no model sees that message. Finish with emit_end(). */
static bool pi_message_emit(struct buf *out, struct span message, struct span content) {
    struct span role = raw_get(message, "role");
    if (raw_is(role, "user") || raw_is(role, "custom") || raw_is(role, "hookMessage"))
        pi_user_emit(out, "", content);
    else if (raw_is(role, "assistant"))
        emit_assistant(out, message, content);
    else if (raw_is(role, "toolResult"))
        emit_result(out, message, content);
    else if (raw_is(role, "bashExecution") && !raw_true(raw_get(message, "excludeFromContext")))
        emit_shell(out, message);
    else
        return false;
    return true;
}

enum { OLDEST_VERSION = 2, NEWEST_VERSION = 3 };

#define NONE SIZE_MAX

struct pi_entry {
    struct span line;
    size_t parent;   /* always an earlier entry, or NONE */
    bool on_path;    /* from the last entry to the root */
    bool orphan;     /* its parent is missing, so it follows the entry before it */
    size_t edit;     /* the last context_edit of it, or NONE */
    size_t messages; /* of ours, that were written before it */
};

struct tree {
    struct pi_entry *entries;
    size_t count;
    jv by_id;
    struct buf scratch;
};

/* What has been written so far. */
struct written_so_far {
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
        struct pi_entry e = { .line = line, .parent = find(t, parent), .edit = NONE };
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
                            const struct written_so_far *tally) {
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

static void convert(struct buf *out, struct tree *t, size_t index, struct written_so_far *tally) {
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
    struct written_so_far tally = { 0 };
    for (size_t i = 0; i < t.count; i++)
        convert(out, &t, i, &tally);
    if (tally.unknown)
        record_notice(notices, "warning", "%s: entries of unknown types were left out: %zu", label,
                      tally.unknown);
    return 0;
}

/* UTF-8 with LF or CRLF is read as it is, so that one bad byte costs one character, not the file.
 */
static int decode(struct buf *text, struct error *err) {
    struct span bytes = buf_span(text);
    if (!saved_is_utf16(bytes) && memchr(bytes.ptr, '\n', bytes.len))
        return 0;
    auto_buf struct buf saved = *text;
    *text = (struct buf){ 0 };
    return saved_decode(bytes, text, err);
}

static int read_pi(struct buf *text, struct history *h, struct buf *notices, const char *path,
                   struct error *err) {
    auto_buf struct buf theirs = *text;
    *text = (struct buf){ 0 };
    if (pi_convert(text, buf_span(&theirs), notices, path, err) < 0)
        return -1;
    struct damage damage = { 0 };
    history_read(h, buf_span(text), &damage);
    if (damage.skipped)
        record_notice(notices, "warning", "%s: %zu of its entries lack a field, and were skipped",
                      path, damage.skipped);
    return 0;
}

static void read_foreign(struct buf *text, size_t (*translate)(struct buf *, struct span),
                         struct history *h, struct buf *notices, const char *path) {
    auto_buf struct buf theirs = *text;
    *text = (struct buf){ 0 };
    size_t torn = translate(text, buf_span(&theirs));
    struct damage damage = { 0 };
    history_read(h, buf_span(text), &damage);
    if (torn + damage.skipped)
        record_notice(notices, "warning", "%s: damaged lines were skipped: %zu", path,
                      torn + damage.skipped);
}

static int read_ours(struct span text, struct history *h, struct buf *notices, const char *path,
                     struct error *err) {
    __attribute__((cleanup(head_free))) struct head head = { 0 };
    if (head_read(&head, text, err) < 0)
        return -1;
    struct damage damage = { 0 };
    history_read(h, text, &damage);
    if (h->state.of[RECORD_NAME].len == 0)
        emit_str(&h->state.of[RECORD_NAME], NULL, head.name);
    if (h->total == 0)
        return 0;
    damage_report(notices, damage, text, path);
    if (h->foreign)
        record_notice(notices, "info",
                      "%s: records of types that sessions do not hold were left out: %zu", path,
                      h->foreign);
    return 0;
}

int import_read(const char *path, struct buf *text, struct history *h, struct buf *notices,
                struct error *err) {
    if (file_read(path, SIZE_MAX / 2, text, err) < 0)
        return -1;
    if (decode(text, err) < 0)
        return fail_context(err, "%s", path);
    if (claude_recognize(buf_span(text)))
        read_foreign(text, claude_convert, h, notices, path);
    else if (codex_recognize(buf_span(text)))
        read_foreign(text, codex_convert, h, notices, path);
    else if ((pi_recognize(buf_span(text)) ? read_pi(text, h, notices, path, err)
                                           : read_ours(buf_span(text), h, notices, path, err)) < 0)
        return fail_context(err, "%s", path);
    if (h->total == 0)
        return fail(err, ERR_INPUT,
                    "%s holds no conversation; give a session file of ours or of Pi's, Claude "
                    "Code's or Codex's, with one "
                    "JSON object a line",
                    path);
    return 0;
}
