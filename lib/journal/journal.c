#include "journal/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/files.h"
#include "trust/digest.h"

#define MAGIC "agent journal 2\n"
#define SMALL (256 * KIB)  /* contents up to this size are records */
#define RESERVE (16 * MIB) /* a large copy leaves so much of the disk free */

enum { MAGIC_SIZE = sizeof MAGIC - 1, CHUNK = 64 * 1024 };

/* What a record's detail, key and payload are. The numbers are stored. */
enum kind {
    KIND_PATH,       /* -, -, a state and a path */
    KIND_STATE,      /* a side, an entry, a state */
    KIND_GAP,        /* a gap, an entry */
    KIND_EVENT,      /* an event, an entry */
    KIND_MARK,       /* a mark, a time */
    KIND_COPIED,     /* -, the size of a large copy */
    KIND_DAMAGE,     /* it stands where records were lost */
    KIND_CONTENTS,   /* a side, a version, bytes */
    KIND_ATTRIBUTES, /* -, a file, bytes */
};

struct head {
    uint16_t kind, detail;
    uint32_t length; /* of the payload */
    uint64_t key;
    uint64_t sum;   /* of the payload */
    uint64_t check; /* of the members above */
};

static struct span bytes_of(const void *object, size_t size) {
    return (struct span){ object, size };
}

static uint64_t check_of(const struct head *h) {
    return span_hash(bytes_of(h, offsetof(struct head, check)));
}

/* The key under which by_path has that path, or would have it. */
static uint64_t path_key(const struct journal *j, struct span path, uint64_t *index) {
    uint64_t key = span_hash(path);
    while (table_get(&j->by_path, key, index) && !span_is(path, j->entries[*index].path))
        key++;
    if (!table_get(&j->by_path, key, NULL))
        *index = JOURNAL_NONE;
    return key;
}

static void index_path(struct journal *j, struct span payload) {
    struct span path = span_skip(payload, sizeof(struct state));
    uint64_t index, key = path_key(j, path, &index);
    if (index >= j->count) {
        j->entries = mem_grow(j->entries, j->count, sizeof *j->entries);
        j->entries[index = j->count++].path = span_dup(path);
        table_put(&j->by_path, key, index);
    } else {
        struct journal_entry *e = &j->entries[index];
        e->mixed |= !state_same_stamp(&e->side[BEFORE], &e->side[AFTER]);
    }
    struct state *side = j->entries[index].side;
    memcpy(&side[BEFORE], payload.ptr, sizeof *side);
    side[AFTER] = side[BEFORE];
    if (side[BEFORE].mode)
        table_put(&j->by_file, state_file(&side[BEFORE]), index);
}

static void index_event(struct journal_entry *e, enum journal_event event) {
    e->writers = event == JOURNAL_ABANDONED ? 0 : e->writers + (event == JOURNAL_TAKEN);
    e->writers -= event == JOURNAL_RELEASED && e->writers;
    e->opened |= event == JOURNAL_OPENED || event == JOURNAL_CARRIED;
    e->carried = event == JOURNAL_CARRIED;
}

static void index_mark(struct journal *j, struct journal_mark m) {
    j->marks = mem_grow(j->marks, j->mark_count, sizeof m);
    j->marks[j->mark_count++] = m;
    j->last[m.mark] = m.time;
    j->watching = m.mark == MARK_WATCH || (j->watching && m.mark != MARK_UNWATCH);
}

/* Takes in the record at j->size. False if it makes no sense. The payload of contents and
 * attributes is not looked at. */
static bool index_record(struct journal *j, const struct head *h, struct span payload) {
    struct journal_entry *e = h->key < j->count ? &j->entries[h->key] : NULL;
    if (h->kind == KIND_PATH && payload.len > sizeof(struct state) + 1 &&
        payload.ptr[sizeof(struct state)] == '/')
        index_path(j, payload);
    else if (h->kind == KIND_STATE && e && h->detail <= AFTER && payload.len == sizeof *e->side)
        memcpy(&e->side[h->detail], payload.ptr, payload.len);
    else if (h->kind == KIND_GAP && e && h->detail < GAP_COUNT)
        e->gap = h->detail;
    else if (h->kind == KIND_EVENT && e)
        index_event(e, h->detail);
    else if (h->kind == KIND_MARK && h->detail < MARK_COUNT)
        index_mark(j, (struct journal_mark){ h->detail, (int64_t)h->key });
    else if (h->kind == KIND_COPIED)
        j->copied += h->key;
    else if (h->kind == KIND_DAMAGE)
        j->damaged = true;
    else if (h->kind == KIND_CONTENTS && h->detail <= AFTER)
        table_put(&j->contents[h->detail], h->key, j->size);
    else if (h->kind == KIND_ATTRIBUTES)
        table_put(&j->attributes, h->key, j->size);
    else
        return false;
    j->copied += h->kind == KIND_CONTENTS ? h->length : 0;
    j->size += sizeof *h + h->length;
    return true;
}

/* What is not written stays, and journal_commit() meets the failure again. */
static bool flush(struct journal *j) {
    while (j->unwritten.len) {
        ssize_t done =
            pwrite(j->fd, j->unwritten.data, j->unwritten.len, (off_t)(j->size - j->unwritten.len));
        if (done <= 0)
            return false;
        buf_drop(&j->unwritten, (size_t)done);
    }
    return true;
}

static void append(struct journal *j, enum kind kind, unsigned detail, uint64_t key,
                   struct span payload) {
    struct head h = { kind, (uint16_t)detail, (uint32_t)payload.len, key, span_hash(payload) };
    h.check = check_of(&h);
    if (!index_record(j, &h, payload))
        return;
    buf_add(&j->unwritten, bytes_of(&h, sizeof h));
    buf_add(&j->unwritten, payload);
    j->unsynced = true;
    if (j->unwritten.len > MIB)
        flush(j);
}

/* A piece of the file. */
struct window {
    uint64_t start;
    struct buf bytes;
};

static struct span window_at(struct window *w, int fd, uint64_t offset, size_t size) {
    if (offset < w->start || offset + size > w->start + w->bytes.len) {
        size_t wanted = size < CHUNK ? CHUNK : size;
        buf_resize(&w->bytes, 0);
        ssize_t got = pread(fd, buf_room(&w->bytes, wanted), wanted, (off_t)(w->start = offset));
        buf_resize(&w->bytes, got < 0 ? 0 : (size_t)got);
    }
    return span_head(span_skip(buf_span(&w->bytes), offset - w->start), size);
}

/* A record that ends early was being written when its writer was killed, before the change that it
 * told of. Anything else that is wrong is damage. Either is cut off. */
static void catch_up(struct journal *j) {
    struct window w = { 0 };
    uint64_t end = (uint64_t)lseek(j->fd, 0, SEEK_END);
    bool sound = true;
    while (sound && j->size + sizeof(struct head) <= end) {
        struct head h = { 0 };
        struct span raw = window_at(&w, j->fd, j->size, sizeof h), payload = { 0 };
        memcpy(&h, raw.ptr, raw.len);
        if (!(sound = h.check == check_of(&h)) || j->size + sizeof h + h.length > end)
            break;
        if (h.kind < KIND_CONTENTS)
            payload = window_at(&w, j->fd, j->size + sizeof h, h.length);
        sound = (h.kind >= KIND_CONTENTS || h.sum == span_hash(payload)) &&
                index_record(j, &h, payload);
    }
    buf_free(&w.bytes);
    if (j->size != end)
        (void)!ftruncate(j->fd, (off_t)j->size);
    if (!sound || j->size > end)
        append(j, KIND_DAMAGE, 0, 0, (struct span){ 0 });
}

static void forget_all(struct journal *j) {
    for (size_t i = 0; i < j->count; i++)
        free(j->entries[i].path);
    free(j->entries);
    free(j->marks);
    struct table *tables[] = { &j->by_path, &j->by_file, j->contents, j->contents + 1,
                               &j->attributes };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    buf_free(&j->unwritten);
    *j = (struct journal){ j->fd, j->folder, .size = MAGIC_SIZE, .linked = j->linked };
}

char *journal_store(const char *workspace) {
    auto_mem char *stores = paths_in(PLACE_STATE, "checkpoints");
    return mem_format("%s/%.24s", stores, digest_of(span_of(workspace)).hex);
}

static struct journal *make(int fd, const char *file) {
    struct journal *j = mem_new(sizeof *j);
    int stem = (int)(strlen(file) - strlen(".journal"));
    *j = (struct journal){ fd, mem_format("%.*s.files", stem, file), .size = MAGIC_SIZE };
    return j;
}

struct journal *journal_create(const char *file, struct error *err) {
    int fd = open(file, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_null(err, ERR_IO, "cannot write '%s': %m", file);
    auto_journal struct journal *j = make(fd, file);
    buf_puts(&j->unwritten, MAGIC);
    journal_mark(j, MARK_BEGIN);
    if (journal_commit(j, err) == 0)
        return take_mem(&j);
    unlink(file);
    return NULL;
}

struct journal *journal_open(const char *file, struct error *err) {
    auto_fd int fd = open(file, O_RDWR | O_CLOEXEC);
    char magic[MAGIC_SIZE];
    if (fd < 0)
        return fail_null(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_IO, "cannot open '%s': %m",
                         file);
    if (read(fd, magic, MAGIC_SIZE) != MAGIC_SIZE || memcmp(magic, MAGIC, MAGIC_SIZE) != 0)
        return fail_null(err, ERR_INPUT, "'%s' is damaged, or of a later version; remove it", file);
    struct journal *j = make(take_fd(&fd), file);
    journal_lock(j);
    journal_commit(j, &(struct error){ 0 });
    return j;
}

void journal_close(struct journal *j) {
    if (!j)
        return;
    forget_all(j);
    close(j->fd);
    free(j->folder);
    buf_free(&j->linked);
    free(j);
}

void journal_lock(struct journal *j) {
    while (flock(j->fd, LOCK_EX) < 0 && errno == EINTR)
        continue;
    catch_up(j);
    j->locked_at = j->size - j->unwritten.len;
}

int journal_commit(struct journal *j, struct error *err) {
    int status = flush(j) ? 0 : fail(err, ERR_TOO_BIG, "cannot write the checkpoint: %m");
    if (status < 0) {
        bool damaged = j->damaged;
        (void)!ftruncate(j->fd, (off_t)(j->locked_at ? j->locked_at : MAGIC_SIZE));
        forget_all(j);
        catch_up(j);
        j->damaged |= damaged;
    }
    flock(j->fd, LOCK_UN);
    return status;
}

void journal_sync(struct journal *j) {
    if (!j->unsynced)
        return;
    fdatasync(j->fd);
    auto_fd int folder = open(j->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        fd_sync(folder);
    if (!j->named || folder >= 0)
        file_sync_folder_of(j->folder);
    j->named = true;
    j->unsynced = false;
}

size_t journal_find(const struct journal *j, const char *path) {
    uint64_t index;
    path_key(j, span_of(path), &index);
    return index;
}

size_t journal_find_file(const struct journal *j, const struct state *s) {
    uint64_t index, file = state_file(s);
    bool found =
        table_get(&j->by_file, file, &index) && state_file(&j->entries[index].side[BEFORE]) == file;
    return found ? index : JOURNAL_NONE;
}

size_t journal_add(struct journal *j, const char *path, const struct state *before) {
    auto_buf struct buf payload = { 0 };
    buf_add(&payload, bytes_of(before, sizeof *before));
    buf_puts(&payload, path);
    append(j, KIND_PATH, 0, 0, buf_span(&payload));
    return journal_find(j, path);
}

void journal_set(struct journal *j, size_t index, enum side side, const struct state *s) {
    if (memcmp(&j->entries[index].side[side], s, sizeof *s) != 0)
        append(j, KIND_STATE, side, index, bytes_of(s, sizeof *s));
}

void journal_set_gap(struct journal *j, size_t index, enum gap gap) {
    if (gap && !j->entries[index].gap)
        append(j, KIND_GAP, gap, index, (struct span){ 0 });
}

void journal_note(struct journal *j, size_t index, enum journal_event event) {
    append(j, KIND_EVENT, event, index, (struct span){ 0 });
}

static int64_t file_clock(int fd) {
    struct stat st = { 0 };
    futimens(fd, NULL);
    fstat(fd, &st);
    return state_time(st.st_ctim);
}

/* Files' times move in ticks. Since Linux 6.13 the next comes at once. */
static int64_t file_clock_after(int fd, int64_t tick) {
    enum { LONGEST_TICK_MS = 10 };
    int64_t time = file_clock(fd);
    for (int waited = 0; time == tick && waited <= LONGEST_TICK_MS; waited++) {
        usleep(1000);
        time = file_clock(fd);
    }
    return time;
}

void journal_await_tick(const struct journal *j, const struct state *s) {
    if (s->ctime >= j->last[MARK_BEGIN])
        file_clock_after(j->fd, s->ctime);
}

/* Files' times are compared with those of a run's start, of a scan and of calls. So those marks
 * wait for the next tick: all earlier changes are then older. */
void journal_mark(struct journal *j, enum mark mark) {
    bool exact =
        mark == MARK_BEGIN || mark == MARK_WATCH || mark == MARK_CALL || mark == MARK_CALLED;
    int64_t first = file_clock(j->fd), time = file_clock_after(j->fd, exact ? first : -1);
    append(j, KIND_MARK, mark, (uint64_t)time, (struct span){ 0 });
}

bool journal_was_blind(const struct journal *j, int64_t time) {
    bool watching = false;
    int calls = 0;
    for (const struct journal_mark *m = j->marks; m < j->marks + j->mark_count; m++) {
        /* A change soon after a mark gets the mark's very time. */
        if (m->time > time || (m->time == time && m->mark == MARK_UNWATCH))
            break;
        watching = m->mark == MARK_WATCH || (watching && m->mark != MARK_UNWATCH);
        calls =
            m->mark == MARK_WATCH ? 0 : calls + (m->mark == MARK_CALL) - (m->mark == MARK_CALLED);
    }
    return watching && calls <= 0;
}

static char *name_of(const struct journal *j, enum side side, const struct state *s) {
    return mem_format("%s/%016" PRIx64 ".%d", j->folder, state_version(s), side);
}

char *journal_file(const struct journal *j, enum side side, const struct state *s) {
    auto_mem char *file = name_of(j, side, s);
    struct stat st;
    return stat(file, &st) == 0 && (uint64_t)st.st_size >= s->size ? take_mem(&file) : NULL;
}

bool journal_has(const struct journal *j, enum side side, const struct state *s) {
    if (!state_has_contents(s) || table_get(&j->contents[side], state_version(s), NULL))
        return true;
    auto_mem char *file = journal_file(j, side, s);
    return file != NULL;
}

static bool disk_has_room(const struct journal *j, uint64_t size) {
    struct statvfs fs;
    return fstatvfs(j->fd, &fs) < 0 || fs.f_blocks == 0 ||
           size + (size > RESERVE ? RESERVE : 0) <= fs.f_bavail * fs.f_frsize;
}

/* In one step, from bytes if from is -1. */
static int write_file(struct journal *j, const char *file, int from, struct span bytes,
                      struct error *err) {
    auto_mem char *draft = mem_format("%s.new", file);
    mkdir(j->folder, 0700);
    auto_fd int to = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (to >= 0 &&
        (from < 0 ? fd_write(to, bytes, err) : os_copy_file(from, to, (off_t)bytes.len)) == 0 &&
        fd_sync(to) && rename(draft, file) == 0)
        return 0;
    error_set(err, ERR_TOO_BIG, "cannot write the checkpoint: %m");
    unlink(draft);
    return -1;
}

int journal_keep_bytes(struct journal *j, enum side side, const struct state *s, struct span bytes,
                       struct error *err) {
    if (bytes.len <= SMALL) {
        append(j, KIND_CONTENTS, side, state_version(s), bytes);
        return 0;
    }
    auto_mem char *file = name_of(j, side, s);
    if (write_file(j, file, -1, bytes, err) < 0)
        return -1;
    append(j, KIND_COPIED, 0, bytes.len, (struct span){ 0 });
    return 0;
}

static int keep_copy(struct journal *j, enum side side, const struct state *s, struct trail *t,
                     const char *path, uint64_t room, struct error *err) {
    auto_buf struct buf bytes = { 0 };
    struct stat st = { 0 };
    auto_fd int fd = s->size > SMALL ? trail_open(t, path) : -1;
    if (s->size > SMALL ? fd < 0 || fstat(fd, &st) < 0 : !trail_read(t, path, s, &bytes))
        return fail(err, ERR_NOT_FOUND, "cannot read '%s': %m", path);
    uint64_t filled = (uint64_t)st.st_blocks * 512;
    uint64_t size = s->size > SMALL && filled < s->size ? filled : s->size;
    if (size > room)
        return fail(err, ERR_TOO_BIG, "a copy would take this prompt past checkpoint_limit");
    if (!disk_has_room(j, size + j->unwritten.len))
        return fail(err, ERR_TOO_BIG, "the disk is too full for a copy");
    if (s->size <= SMALL)
        return journal_keep_bytes(j, side, s, buf_span(&bytes), err);
    auto_mem char *file = name_of(j, side, s);
    if (write_file(j, file, fd, (struct span){ NULL, s->size }, err) < 0)
        return -1;
    append(j, KIND_COPIED, 0, size, (struct span){ 0 });
    return 0;
}

static bool keep_link(struct journal *j, const char *file, struct trail *t, const char *path) {
    const char *name;
    int folder = trail_parent(t, path, &name);
    mkdir(j->folder, 0700);
    unlink(file);
    if (folder < 0 || linkat(folder, name, AT_FDCWD, file, 0) < 0)
        return false;
    buf_add(&j->linked, (struct span){ file, strlen(file) + 1 });
    return j->unsynced = true;
}

int journal_keep(struct journal *j, enum side side, const struct state *s, struct trail *t,
                 const char *path, enum keeping how, uint64_t room, struct error *err) {
    if (!state_has_contents(s) || table_get(&j->contents[side], state_version(s), NULL))
        return 0;
    struct state now;
    struct stat st;
    auto_mem char *file = name_of(j, side, s);
    bool shared = false, has_file = stat(file, &st) == 0 && (uint64_t)st.st_size >= s->size;
    bool links = s->size > SMALL || how == KEEP_LINKED;
    if (has_file || links) {
        trail_look(t, path, &now);
        shared = now.links > 1;
    }
    /* A link that was made for a removal which failed would not survive a write. */
    if (has_file && (how != KEEP_COPY || !shared || st.st_ino != now.inode))
        return 0;
    bool may_link = how != KEEP_COPY && S_ISREG(s->mode);
    if (may_link && links && !shared && keep_link(j, file, t, path))
        return 0;
    return keep_copy(j, side, s, t, path, room, err) == 0 ||
                   (may_link && keep_link(j, file, t, path))
               ? 0
               : -1;
}

void journal_unshare(struct journal *j) {
    for (struct span rest = buf_span(&j->linked), file; span_split(&rest, '\0', &file);) {
        struct stat st;
        if (stat(file.ptr, &st) < 0 || st.st_nlink == 1 || !disk_has_room(j, (uint64_t)st.st_size))
            continue;
        auto_fd int fd = open(file.ptr, O_RDONLY | O_CLOEXEC);
        if (fd >= 0)
            write_file(j, file.ptr, fd, (struct span){ NULL, (size_t)st.st_size },
                       &(struct error){ 0 });
    }
    buf_clear(&j->linked);
}

static bool read_all(int fd, uint64_t offset, size_t size, struct buf *out) {
    buf_resize(out, 0);
    for (ssize_t got = 1; got > 0 && out->len < size;) {
        got =
            pread(fd, buf_room(out, size - out->len), size - out->len, (off_t)(offset + out->len));
        buf_resize(out, out->len + (got < 0 ? 0 : (size_t)got));
    }
    return out->len == size;
}

/* Only of what has been committed. */
static bool read_head(const struct journal *j, const struct table *t, uint64_t key, struct head *h,
                      uint64_t *payload) {
    uint64_t offset;
    if (!table_get(t, key, &offset))
        return false;
    *payload = offset + sizeof *h;
    return pread(j->fd, h, sizeof *h, (off_t)offset) == sizeof *h && h->check == check_of(h);
}

static bool read_payload(const struct journal *j, const struct table *t, uint64_t key,
                         struct buf *out) {
    struct head h;
    uint64_t offset;
    return read_head(j, t, key, &h, &offset) && read_all(j->fd, offset, h.length, out) &&
           h.sum == span_hash(buf_span(out));
}

uint64_t journal_digest(const struct journal *j, enum side side, const struct state *s) {
    struct head h;
    uint64_t offset;
    if (s->digest || !state_has_contents(s))
        return s->digest;
    return read_head(j, &j->contents[side], state_version(s), &h, &offset) ? h.sum | 1 : 0;
}

bool journal_read(const struct journal *j, enum side side, const struct state *s, struct buf *out) {
    buf_resize(out, 0);
    if (!state_has_contents(s) || read_payload(j, &j->contents[side], state_version(s), out))
        return true;
    auto_mem char *file = name_of(j, side, s);
    auto_fd int fd = open(file, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read_all(fd, 0, s->size, out);
}

void journal_keep_attributes(struct journal *j, const struct state *s, const char *path) {
    auto_buf struct buf attributes = { 0 };
    if (!table_get(&j->attributes, state_file(s), NULL))
        os_get_attributes(path, &attributes);
    if (attributes.len)
        append(j, KIND_ATTRIBUTES, 0, state_file(s), buf_span(&attributes));
}

bool journal_read_attributes(const struct journal *j, const struct state *s, struct buf *out) {
    return read_payload(j, &j->attributes, state_file(s), out);
}
