#include "store/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/file.h"
#include "os/files.h"
#include "store/catalog.h"
#include "store/stored.h"

/* A writer that was killed a moment ago may not have let go yet. */
enum { LOCK_PATIENCE_MS = 500 };

struct session *session_new(const char *workspace, const char *id, bool save) {
    struct session *s = mem_new(sizeof *s);
    if (id)
        snprintf(s->head.id.text, sizeof s->head.id.text, "%s", id);
    else
        s->head.id = id_uuid();
    s->head.audited = true;
    s->head.cwd = mem_strdup(workspace);
    s->head.time = mem_strdup(clock_stamp(clock_wall_ms()).text);
    s->workspace = mem_strdup(workspace);
    s->path = save ? catalog_path(workspace, s->head.id.text) : NULL;
    s->fd = -1;
    s->created = true;
    return s;
}

static const char *label(const struct session *s) {
    return s->path ? s->path : "the unsaved session";
}

static int fail_busy(const struct session *s, struct error *err) {
    const char *id = s->head.id.text;
    return fail(err, ERR_BUSY,
                "session %s is open in another process; attach to it with 'agent attach %s', "
                "or work on a copy with 'agent --fork %s'",
                id, id, id);
}

static int fail_write(const struct session *s, struct error *err) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return fail(err, ERR_IO, "cannot save to %s: %m%s", label(s),
                full ? "; what was saved before is intact, so make room and continue" : "");
}

static int lock(const struct session *s, struct error *err) {
    int64_t deadline = clock_ms() + LOCK_PATIENCE_MS;
    while (flock(s->fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return fail(err, ERR_IO, "cannot lock '%s': %m", s->path);
        if (clock_ms() > deadline)
            return fail_busy(s, err);
        usleep(2000);
    }
    return 0;
}

/* An unfinished last line was never confirmed to anyone. It moves to a file of its own, so that
 * the session stays valid input to other programs and still nothing is lost. */
static int mend_end(const struct session *s, struct span text, struct buf *notices,
                    struct error *err) {
    if (text.len == 0 || span_ends(text, "\n"))
        return 0;
    const char *lf = memrchr(text.ptr, '\n', text.len);
    size_t whole = lf ? (size_t)(lf + 1 - text.ptr) : 0;
    struct span torn = span_skip(text, whole);
    auto_buf struct buf scratch = { 0 };
    struct record r;
    if (record_parse(torn, &scratch, &r, err) >= 0)
        return fd_write(s->fd, span_of("\n"), err) < 0 ? fail_write(s, err) : 0;
    auto_mem char *aside = mem_format("%s.torn", s->path);
    auto_fd int fd = open(aside, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0 || fd_write(fd, torn, err) < 0 || fd_write(fd, span_of("\n"), err) < 0 ||
        ftruncate(s->fd, (off_t)whole) < 0)
        return fail_write(s, err);
    record_notice(
        notices, "warning",
        "the session's last line was torn; the rest was loaded, and its %zu bytes are in %s",
        torn.len, aside);
    return 0;
}

struct session *session_resume(const char *workspace, const char *path, struct buf *notices,
                               struct error *err) {
    auto_session struct session *s = session_new(workspace, catalog_id(path).text, false);
    s->path = mem_strdup(path);
    s->created = false;
    s->fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (s->fd < 0)
        return fail_null(err, ERR_IO, "cannot open '%s' for writing: %m", path);
    auto_mapping struct mapping m = { 0 };
    if (lock(s, err) < 0 || mapping_of_fd(&m, s->fd, path, err) < 0)
        return NULL;
    if (m.has_head)
        head_read(&s->head, m.text, err);
    return mend_end(s, m.text, notices, err) < 0 ? NULL : take_mem(&s);
}

static int create(struct session *s, struct error *err) {
    if (!s->path)
        return (s->fd = os_memory_file("session")) < 0 ? fail_write(s, err) : 0;
    auto_mem char *folder = catalog_folder(s->workspace);
    if (file_make_folder(folder, 0700, err) < 0)
        return fail_context(err, "cannot save the session");
    s->fd = open(s->path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (s->fd < 0)
        return errno == EEXIST ? fail_busy(s, err) : fail_write(s, err);
    if (lock(s, err) == 0)
        return 0;
    drop_fd(&s->fd);
    return -1;
}

/* Takes back a write that began at size, and the file too if it is fresh. */
static int retract(struct session *s, off_t size, bool fresh, struct error *err) {
    fail_write(s, err);
    if (fresh && s->path)
        unlink(s->path);
    if (fresh)
        drop_fd(&s->fd);
    else if (ftruncate(s->fd, size) < 0 || lseek(s->fd, size, SEEK_SET) < 0)
        return fail_context(err, "the last line is torn");
    return -1;
}

static void add_head(struct buf *out, const struct session *s) {
    head_emit(out, &s->head, &(struct state){ 0 });
    emit_end(out);
}

static void leave_hints(const struct session *s, bool named) {
    if (s->path)
        catalog_note_use(s->workspace, s->path);
    if (s->path && named)
        catalog_note_name(s->path, state_get(&s->state, RECORD_NAME));
}

int session_fill(struct session *s, const struct history *h, struct error *err) {
    if (create(s, err) < 0)
        return -1;
    auto_sink struct sink out = { .fd = s->fd };
    add_head(&out.data, s);
    for (size_t i = 0; i < h->count; i++) {
        size_t start = out.data.len;
        stored_emit(&out.data, h->records[i], &s->state);
        state_follow(&s->state, record_trust(span_skip(buf_span(&out.data), start)));
        if (sink_spill(&out, err) < 0)
            return retract(s, 0, true, err);
    }
    history_emit_lasting(&out.data, h);
    if (h->state.of[RECORD_NAME].len)
        state_set(&s->state, RECORD_NAME, state_get(&h->state, RECORD_NAME));
    if (sink_flush(&out, err) < 0)
        return retract(s, 0, true, err);
    leave_hints(s, true);
    return 0;
}

int session_append(struct session *s, struct record r, struct error *err) {
    bool fresh = s->fd < 0;
    off_t size = fresh ? 0 : lseek(s->fd, 0, SEEK_END);
    buf_resize(&s->line, 0);
    if (size == 0)
        add_head(&s->line, s);
    size_t start = s->line.len;
    stored_emit(&s->line, r, &s->state);
    struct record stored = record_trust(span_skip(buf_span(&s->line), start));
    if (record_check(stored, err) < 0 || (fresh && create(s, err) < 0))
        return -1;
    if (fd_write(s->fd, buf_span(&s->line), err) < 0)
        return retract(s, size, fresh, err);
    s->unsynced = s->path != NULL;
    state_follow(&s->state, stored);
    buf_clear(&s->line);
    if (!s->written || record_is(r, "user") || !record_is_message(r))
        leave_hints(s, fresh || !record_is_message(r));
    s->written = true;
    return 0;
}

int session_sync(struct session *s, struct error *err) {
    s->unsynced = false;
    return fdatasync(s->fd) < 0 && errno != EINVAL ? fail_write(s, err) : 0;
}

int session_map(const struct session *s, struct mapping *m, struct error *err) {
    return s->fd < 0 ? 0 : mapping_of_fd(m, s->fd, label(s), err);
}

void session_free(struct session *s) {
    if (!s)
        return;
    drop_fd(&s->fd);
    head_free(&s->head);
    state_free(&s->state);
    buf_free(&s->line);
    free(s->workspace);
    free(s->path);
    free(s);
}
