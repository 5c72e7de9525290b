#include "store/inbox.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/id.h"
#include "base/mem.h"
#include "io/lines.h"
#include "store/beneath.h"
#include "store/state.h"
#include "json/emit.h"
#include "json/raw.h"

#define CACHE "inbox/unspent.jsonl"

enum { CACHE_VERSION = 1 };

const struct input_kind input_choice = { "choice", "choice_id", "value", "active_choice_id",
                                         "choice_life" };
const struct input_kind input_panel = { "panel_input", "input_id", "text", "active_input_id",
                                        "input_life" };

/* How far a file has been read. */
struct mark {
    int64_t inode, offset;
};

struct unspent {
    struct mark inbox, log;
    struct buf lines;
    bool changed;
};

static void unspent_free(struct unspent *u) {
    buf_free(&u->lines);
}

#define auto_unspent __attribute__((cleanup(unspent_free)))

static void add_line(struct buf *out, struct span line) {
    buf_add(out, line);
    buf_putc(out, '\n');
}

static struct mark read_mark(struct span raw) {
    return (struct mark){ raw_int(raw_get(raw, "inode"), 0), raw_int(raw_get(raw, "offset"), 0) };
}

static void emit_mark(struct buf *out, const char *key, struct mark mark) {
    emit_object(out, key);
    emit_int(out, "inode", mark.inode);
    emit_int(out, "offset", mark.offset);
    emit_object_end(out);
}

/* The first line holds the marks, and the size of the rest in case a crash cut it short. */
static void read_cache(const struct store *s, struct unspent *u) {
    auto_buf struct buf text = { 0 };
    struct error ignored;
    beneath_read(s->folder, CACHE, &text, &ignored);
    struct span rest = buf_span(&text), head;
    if (!span_split(&rest, '\n', &head) || raw_int(raw_get(head, "version"), 0) != CACHE_VERSION ||
        raw_int(raw_get(head, "size"), -1) != (int64_t)rest.len)
        return;
    u->inbox = read_mark(raw_get(head, "inbox"));
    u->log = read_mark(raw_get(head, "log"));
    buf_add(&u->lines, rest);
}

/* On a full disk the inputs can still be read, only more slowly. */
static void write_cache(const struct store *s, const struct unspent *u) {
    auto_buf struct buf text = { 0 };
    emit_record(&text, "unspent");
    emit_int(&text, "version", CACHE_VERSION);
    emit_int(&text, "size", (int64_t)u->lines.len);
    emit_mark(&text, "inbox", u->inbox);
    emit_mark(&text, "log", u->log);
    emit_end(&text);
    buf_add(&text, buf_span(&u->lines));
    if (beneath_swap(s->folder, CACHE, buf_span(&text), &(struct error){ 0 }) == 0)
        return;
    auto_fd int inbox =
        beneath_open(s->folder, "inbox", O_RDONLY | O_DIRECTORY, &(struct error){ 0 });
    unlinkat(inbox, basename(CACHE), 0);
}

/* Opens the file at the mark, or at its start if it is another file now. *end is its own end. */
static int open_at(const struct store *s, const char *name, struct mark *mark, struct mark *end,
                   struct error *err) {
    int fd = beneath_open(s->folder, name, O_RDONLY | O_CREAT, err);
    struct stat st = { 0 };
    if (fd < 0)
        return -1;
    fstat(fd, &st);
    *end = (struct mark){ (int64_t)(st.st_ino & UINT32_MAX), st.st_size };
    if (mark->inode != end->inode || mark->offset > end->offset)
        *mark = (struct mark){ 0 };
    lseek(fd, mark->offset, SEEK_SET);
    return fd;
}

/* Blank and broken lines, and those with no id, are not entries. */
static bool is_entry(struct span *line, struct buf *scratch) {
    struct error ignored;
    return memmem(line->ptr, line->len, "event_id", 8) &&
           check_json(line, scratch, &ignored) == 0 &&
           raw_kind(raw_get(*line, "event_id")) == RAW_STRING;
}

static int read_inbox(const struct store *s, struct unspent *u, struct error *err) {
    struct mark end;
    auto_fd int fd = open_at(s, STORE_INBOX, &u->inbox, &end, err);
    if (fd < 0)
        return -1;
    if (u->inbox.inode == 0) {
        buf_resize(&u->lines, 0);
        u->log = (struct mark){ 0 };
    }
    auto_lines struct lines lines = { .fd = fd };
    auto_buf struct buf scratch = { 0 };
    int more;
    for (struct span line; (more = lines_read(&lines, &line, err)) > 0; u->changed = true)
        if (is_entry(&line, &scratch))
            add_line(&u->lines, line);
    u->inbox = (struct mark){ end.inode, lseek(fd, 0, SEEK_CUR) };
    return more;
}

static void drop_spent(struct unspent *u, jv spent) {
    struct buf kept = { 0 };
    for (struct span rest = buf_span(&u->lines), line; span_split(&rest, '\n', &line);) {
        auto_mem char *id = raw_dup(raw_get(line, "event_id"));
        if (id && !json_true(spent, id))
            add_line(&kept, line);
    }
    buf_free(&u->lines);
    u->lines = kept;
}

static int read_log(const struct store *s, struct unspent *u, struct error *err) {
    struct mark end;
    auto_fd int fd = open_at(s, STORE_LOG, &u->log, &end, err);
    if (fd < 0)
        return -1;
    u->log = end;
    if (u->lines.len == 0) /* an input is spent only after it has come */
        return 0;
    auto_lines struct lines lines = { .fd = fd };
    auto_buf struct buf scratch = { 0 };
    auto_jv jv spent = jv_object();
    int more;
    for (struct span line; (more = lines_read(&lines, &line, err)) > 0; u->changed = true) {
        if (log_type_spends(raw_inside(raw_get(line, "type"))) && is_entry(&line, &scratch)) {
            auto_mem char *id = raw_dup(raw_get(line, "event_id"));
            json_set(&spent, id, jv_true());
        }
    }
    if (json_length(spent))
        drop_spent(u, spent);
    return more;
}

static int load(const struct store *s, struct unspent *u, struct error *err) {
    read_cache(s, u);
    if (read_inbox(s, u, err) < 0 || read_log(s, u, err) < 0)
        return fail_context(err, "in '%s'", s->session_path);
    if (u->changed)
        write_cache(s, u);
    return 0;
}

/* Moves *rest past the next input of that kind and id. */
static bool next_match(struct span *rest, const struct input_kind *kind, const char *id,
                       struct span *entry) {
    while (span_split(rest, '\n', entry))
        if (raw_is(raw_get(*entry, "type"), kind->type) &&
            raw_is(raw_get(*entry, kind->id_key), id))
            return true;
    return false;
}

/* Leaves the event open, for one more member. */
static void begin_spending(struct buf *out, const struct input_kind *kind, const char *how,
                           struct span entry) {
    auto_mem char *type = mem_format("%s_%s", kind->type, how);
    auto_jv jv now = log_time();
    emit_record(out, type);
    emit_jv(out, "ts", now);
    emit_raw(out, "event_id", raw_get(entry, "event_id"));
    emit_raw(out, kind->id_key, raw_get(entry, kind->id_key));
}

int inbox_peek(const struct store *s, const struct input_kind *kind, const char *id, jv *entry,
               struct error *err) {
    auto_unspent struct unspent u = { 0 };
    if (load(s, &u, err) < 0)
        return -1;
    struct span rest = buf_span(&u.lines), line;
    if (!next_match(&rest, kind, id, &line))
        return 0;
    *entry = json_of_raw(line);
    return 1;
}

int inbox_consume(const struct store *s, const struct input_kind *kind, jv entry,
                  struct error *err) {
    auto_buf struct buf line = { 0 }, event = { 0 };
    emit_jv(&line, NULL, entry);
    begin_spending(&event, kind, "consumed", buf_span(&line));
    emit_raw(&event, kind->value_key, raw_get(buf_span(&line), kind->value_key));
    emit_end(&event);
    return log_append_lines(s, STORE_LOG, buf_span(&event), err);
}

int inbox_obsolete(const struct store *s, const struct input_kind *kind, const char *id,
                   const char *reason, struct error *err) {
    auto_unspent struct unspent u = { 0 };
    if (load(s, &u, err) < 0)
        return -1;
    auto_buf struct buf events = { 0 };
    for (struct span rest = buf_span(&u.lines), entry; next_match(&rest, kind, id, &entry);) {
        begin_spending(&events, kind, "obsoleted", entry);
        emit_str(&events, "reason", reason);
        emit_end(&events);
    }
    return events.len ? log_append_lines(s, STORE_LOG, buf_span(&events), err) : 0;
}

static int append_as(const struct store *s, const char *name, const char *type, jv entry,
                     struct error *err) {
    auto_jv jv typed = jv_copy(entry);
    auto_buf struct buf line = { 0 };
    json_set(&typed, "type", jv_string(type));
    emit_jv(&line, NULL, typed);
    buf_putc(&line, '\n');
    return log_append_lines(s, name, buf_span(&line), err);
}

int inbox_add(const struct store *s, const struct input_kind *kind, jv *entry, struct error *err) {
    jv stamps = log_event(kind->type);
    json_set(&stamps, "event_id", jv_string(id_token().text));
    *entry = jv_object_merge(stamps, *entry);
    auto_mem char *received = mem_format("%s_received", kind->type);
    /* While nothing is unspent, the log's mark can move to its end without reading. */
    auto_unspent struct unspent u = { .changed = true };
    if (load(s, &u, err) < 0 || append_as(s, STORE_LOG, received, *entry, err) < 0)
        return -1;
    /* Last, so that an input which is reported as failed is never delivered. */
    return append_as(s, STORE_INBOX, kind->type, *entry, err);
}

int inbox_clean(const struct store *s, size_t *removed, size_t *remaining, struct error *err) {
    auto_unspent struct unspent u = { 0 };
    if (load(s, &u, err) < 0)
        return -1;
    auto_fd int fd = beneath_open(s->folder, STORE_INBOX, O_RDONLY, err);
    auto_lines struct lines lines = { .fd = fd };
    auto_buf struct buf scratch = { 0 };
    size_t all = 0;
    int more = -1;
    for (struct span line; fd >= 0 && (more = lines_read(&lines, &line, err)) > 0;)
        all += is_entry(&line, &scratch);
    *remaining = span_count_lines(buf_span(&u.lines));
    *removed = all - *remaining;
    if (more < 0 || lines.number == *remaining)
        return more;
    if (beneath_replace(s->folder, STORE_INBOX, buf_span(&u.lines), err) < 0)
        return -1;
    struct mark start = { 0 };
    auto_fd int rewritten = open_at(s, STORE_INBOX, &start, &u.inbox, err);
    if (rewritten < 0)
        return -1;
    write_cache(s, &u);
    return 0;
}
