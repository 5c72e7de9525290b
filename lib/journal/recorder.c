#include "journal/recorder.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "os/files.h"
#include "os/process.h"

enum {
    SLOWEST_CALL_MS = 2000, /* by then, a call that we let through has surely been made */
    DATABASE_WAIT_MS = 2000,
    SYNC_SHARE = 10,      /* waiting for the disk takes at most a tenth of the time */
    SYNC_CREDIT_MS = 100, /* after the first few waits */
    /* So that a run can go on editing after it has cleaned a build, or opened a large database: */
    COPIED_SHARE = 4, /* past this part of the limit, what is removed is linked if it can be */
    SPARED_SHARE = 8, /* and the last part of it is kept for edits */
};

struct taken {
    size_t index;
    pid_t caller;
    int64_t when;
    bool fresh; /* what is there now, we have seen made */
};

/* What a change needs of a path. Contents that it leaves whole are not copied yet: they can be
 * found by their version, under whichever name, until a later change would lose them. */
enum need { NEED_NOTHING, NEED_STATE, NEED_COPY, NEED_REMOVED };

/* One change, with the journal locked. */
struct recording {
    struct recorder *recorder; /* NULL for recorder_carry() */
    struct journal *journal;
    uint64_t limit;
    pid_t caller;
    struct trail trail;
    bool removes;
    bool saved; /* something that is about to be lost */
    struct error *err;
};

char *recorder_current(const struct setup *setup) {
    auto_mem char *workspace = file_canonical(setup->workspace), *store = journal_store(workspace);
    if (setup->session_id && id_valid(setup->session_id))
        return mem_format("%s/%s.current", store, setup->session_id);
    return mem_format("%s/process-%d.current", store, getpid());
}

uint64_t recorder_limit(const struct setup *setup) {
    int64_t mib = settings_count(setup->settings, "checkpoint_limit");
    return (uint64_t)(mib < 1 << 30 ? mib : 1 << 30) * MIB;
}

static int open_presence(const char *current, off_t *place) {
    auto_mem char *copy = mem_strdup(current);
    *place = (off_t)(span_hash(span_of(strrchr(current, '/'))) >> 2);
    return open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool recorder_any_at_work(const char *current) {
    off_t place;
    auto_fd int store = open_presence(current, &place);
    return os_is_range_locked(store, place, 1);
}

static struct taken *find_taken(const struct recorder *r, size_t index) {
    uint64_t place;
    return r && table_get(&r->places, index, &place) ? &r->taken[place] : NULL;
}

static void add_taken(struct recorder *r, struct taken t) {
    r->taken = mem_grow(r->taken, r->count, sizeof t);
    table_put(&r->places, t.index, r->count);
    r->taken[r->count++] = t;
}

/* Forgets the entries from that place on, and those before it whose index is JOURNAL_NONE. */
static void drop_taken(struct recorder *r, size_t from) {
    auto_mem struct taken *old = take_mem(&r->taken);
    bool had = r->count > 0;
    table_free(&r->places);
    r->count = 0;
    for (size_t i = 0; old && i < from; i++)
        if (old[i].index != JOURNAL_NONE)
            add_taken(r, old[i]);
    if (had && !r->count)
        drop_fd(&r->presence);
}

static void take(struct recording *rec, size_t index, bool fresh) {
    struct recorder *r = rec->recorder;
    struct taken *had = find_taken(r, index), t = { index, rec->caller, clock_ms(), fresh };
    if (had) {
        *had = t;
    } else if (r) {
        off_t place;
        if (r->count == 0 && (r->presence = open_presence(r->spec.current, &place)) >= 0)
            os_lock_range(r->presence, F_RDLCK, place, 1);
        journal_note(rec->journal, index, JOURNAL_TAKEN);
        add_taken(r, t);
    } else {
        journal_note(rec->journal, index, JOURNAL_CARRIED);
    }
}

/* The entry for path, at which there is now. */
static size_t enter(struct recording *rec, const char *path, const struct state *now) {
    struct journal *j = rec->journal;
    size_t index = journal_find(j, path);
    if (index != JOURNAL_NONE) {
        const struct journal_entry *e = &j->entries[index];
        if (journal_is_unsettled(e) || j->watching || state_same_stamp(now, &e->side[AFTER]))
            return index;
    }
    /* The run may have changed the file already, under another of its names. */
    size_t twin =
        index == JOURNAL_NONE && now->links > 1 ? journal_find_file(j, now) : JOURNAL_NONE;
    struct state before = twin == JOURNAL_NONE ? *now : j->entries[twin].side[BEFORE];
    if (now->mode)
        journal_keep_attributes(j, now, path);
    return journal_add(j, path, &before);
}

/* Saves the file at path, if it is one that was there before the run, under whichever name. */
static int save(struct recording *rec, const char *path, const struct state *now, enum need need) {
    struct journal *j = rec->journal;
    size_t owner = state_has_contents(now) ? journal_find_file(j, now) : JOURNAL_NONE;
    if (owner == JOURNAL_NONE)
        return 0;
    uint64_t size = j->size, links = j->linked.len;
    struct state before = j->entries[owner].side[BEFORE];
    uint64_t spared = rec->limit / SPARED_SHARE;
    uint64_t limit =
        rec->limit - (rec->removes || before.size > spared / SPARED_SHARE ? spared : 0);
    enum keeping how = need != NEED_REMOVED                    ? KEEP_COPY
                       : j->copied > rec->limit / COPIED_SHARE ? KEEP_LINKED
                                                               : KEEP_REMOVED;
    int status = journal_keep(j, BEFORE, &before, &rec->trail, path, how,
                              limit > j->copied ? limit - j->copied : 0, rec->err);
    rec->saved |= size != j->size || links != j->linked.len;
    if (need == NEED_COPY) /* else a rewrite of the same size could pass for no change */
        journal_await_tick(j, &before);
    if (status == 0 || rec->err->kind == ERR_TOO_BIG)
        return status;
    journal_set_gap(j, owner, GAP_UNREADABLE);
    return 0;
}

static bool covers(const struct recording *rec, const char *path) {
    return !rec->recorder || rec->recorder->covers(rec->recorder->context, path);
}

/* Sets *now, unless need is NEED_NOTHING: then the path is known to be free. */
static int touch(struct recording *rec, const char *path, enum need need, struct state *now) {
    *now = (struct state){ 0 };
    enum gap gap = need == NEED_NOTHING ? GAP_NONE : trail_look(&rec->trail, path, now);
    if (gap == GAP_SPECIAL)
        *now = (struct state){ 0 };
    if (!covers(rec, path))
        return need >= NEED_COPY ? save(rec, path, now, need) : 0;
    size_t index = enter(rec, path, now);
    journal_set_gap(rec->journal, index, gap == GAP_SPECIAL ? GAP_NONE : gap);
    take(rec, index, false);
    /* A link's target is small, and diffs need it. */
    return need >= NEED_COPY || S_ISLNK(now->mode) ? save(rec, path, now, need) : 0;
}

/* Holds a read lock as SQLite's own readers do, so that no writer is half way through the file. */
static void lock_for_reading(int fd, off_t start, off_t length) {
    int64_t deadline = clock_ms() + DATABASE_WAIT_MS;
    while (fd >= 0 && !os_lock_range(fd, F_RDLCK, start, length) && clock_ms() < deadline)
        usleep(1000);
}

/* A database is whole only with the files beside it, as they all were at one moment. */
static int touch_database(struct recording *rec, const char *path, int fd, enum need need) {
    enum { SHARED_AT = 0x40000002, SHARED_SIZE = 510, WAL_READERS_AT = 123, WAL_READERS = 5 };
    static const char *const endings[] = { "", "-wal", "-journal" };
    auto_mem char *shared_memory = mem_format("%s-shm", path);
    auto_fd int wal_index = trail_open(&rec->trail, shared_memory);
    lock_for_reading(fd, SHARED_AT, SHARED_SIZE);
    lock_for_reading(wal_index, WAL_READERS_AT, WAL_READERS);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        auto_mem char *part = mem_format("%s%s", path, endings[i]);
        if (touch(rec, part, i == 0 ? need : NEED_COPY, &(struct state){ 0 }) < 0)
            return -1;
    }
    return 0;
}

bool recorder_is_database(int fd) {
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic];
    return pread(fd, head, sizeof head, 0) == sizeof head && memcmp(head, magic, sizeof head) == 0;
}

/* A change to the file itself shows under its other names too. */
static void touch_other_names(struct recording *rec, const struct state *now) {
    struct journal *j = rec->journal;
    for (size_t i = 0; now->links > 1 && i < j->count; i++) {
        const struct journal_entry *e = &j->entries[i];
        if (e->side[AFTER].inode == now->inode)
            take(rec, i, false);
        if (e->side[BEFORE].inode == now->inode && !e->opened)
            journal_note(j, i, JOURNAL_OPENED);
    }
}

/* For a file that is about to be written or removed. */
static int touch_file(struct recording *rec, const char *path, enum need need) {
    struct journal *j = rec->journal;
    size_t index = journal_find(j, path);
    bool first = index == JOURNAL_NONE || !j->entries[index].opened;
    struct state now;
    trail_look(&rec->trail, path, &now);
    auto_fd int fd = first && recorder_may_be_database(&now) && covers(rec, path)
                         ? trail_open(&rec->trail, path)
                         : -1;
    if ((fd >= 0 && recorder_is_database(fd) && touch_database(rec, path, fd, need) < 0) ||
        touch(rec, path, need, &now) < 0)
        return -1;
    if (need == NEED_COPY)
        touch_other_names(rec, &now);
    return 0;
}

/* All that a folder holds moves with it. What leaves the paths that we cover has to be copied. */
static int touch_moved(struct recording *rec, const char *from, const char *to) {
    struct state moved;
    if (touch(rec, from, covers(rec, to) ? NEED_STATE : NEED_COPY, &moved) < 0)
        return -1;
    auto_folder struct folder f = { 0 };
    if (S_ISDIR(moved.mode) && folder_read(from, true, &f, &(struct error){ 0 }) < 0)
        journal_mark(rec->journal, MARK_MISSED);
    for (size_t i = 0; i < f.count; i++) {
        auto_mem char *source = mem_format("%s/%s", from, f.entries[i].name);
        auto_mem char *target = mem_format("%s/%s", to, f.entries[i].name);
        if (touch(rec, target, NEED_STATE, &moved) < 0 || touch_moved(rec, source, target) < 0)
            return -1;
    }
    return 0;
}

static int record(struct recording *rec, const struct change *c) {
    struct state now = { 0 };
    switch (c->kind) {
    case CHANGE_CREATE:
    case CHANGE_MKDIR:
    case CHANGE_SYMLINK:
        touch(rec, c->path, NEED_NOTHING, &now);
        take(rec, journal_find(rec->journal, c->path), true);
        return 0;
    case CHANGE_WRITE:
        return touch_file(rec, c->path, NEED_COPY) < 0 && !c->appends ? -1 : 0;
    case CHANGE_REMOVE:
        rec->removes = true;
        return touch_file(rec, c->path, NEED_REMOVED);
    case CHANGE_LINK:
        touch(rec, c->path, NEED_NOTHING, &now);
        return touch(rec, c->from, covers(rec, c->path) ? NEED_STATE : NEED_COPY, &now);
    case CHANGE_RENAME:
        return touch_moved(rec, c->from, c->path) < 0 ? -1 : touch_file(rec, c->path, NEED_REMOVED);
    case CHANGE_EXCHANGE:
        return touch_moved(rec, c->from, c->path) < 0 ? -1 : touch_moved(rec, c->path, c->from);
    case CHANGE_MODE:
    case CHANGE_OWNER:
        touch(rec, c->path, NEED_STATE, &now);
        touch_other_names(rec, &now);
        return 0;
    case CHANGE_DETAILS: /* not undone, but a new time makes a new version */
        if (journal_find(rec->journal, c->path) != JOURNAL_NONE)
            touch(rec, c->path, NEED_COPY, &now);
        touch_other_names(rec, &now);
        return 0;
    }
    return 0;
}

/* Before the change, so that a power cut cannot keep that and lose the copy. In a flood of changes
 * most are left to the next wait, or to the end of the call. */
static void sync_if_affordable(struct recorder *r) {
    int64_t start = clock_ms();
    if (r->sync_debt_until > start + SYNC_CREDIT_MS)
        return;
    journal_sync(r->journal);
    int64_t owed = r->sync_debt_until > start ? r->sync_debt_until : start;
    r->sync_debt_until = owed + (clock_ms() - start + 1) * SYNC_SHARE;
}

static int record_locked(struct recorder *r, const struct change *c, pid_t caller,
                         struct error *err) {
    struct journal *j = r->journal;
    struct recording rec = { r, j, r->spec.limit, caller, .err = err };
    size_t had = r->count;
    journal_lock(j);
    int status = record(&rec, c);
    size_t index = journal_find(j, c->path);
    if (c->kind <= CHANGE_WRITE && index != JOURNAL_NONE && !j->entries[index].opened)
        journal_note(j, index, JOURNAL_OPENED);
    trail_free(&rec.trail);
    if (journal_commit(j, err) < 0) {
        drop_taken(r, had);
        return -1;
    }
    r->unsynced |= rec.saved;
    if (rec.saved)
        sync_if_affordable(r);
    return status;
}

/* Moves on to the session's newest journal, and takes along the files that may still be open. */
static void follow(struct recorder *r) {
    struct stat st;
    bool exists = stat(r->spec.current, &st) == 0;
    if (r->journal ? exists && st.st_ino == r->inode : !exists)
        return;
    auto_journal struct journal *old = take_mem(&r->journal);
    auto_buf struct buf open = { 0 };
    for (size_t i = 0; old && i < r->count; i++) {
        const struct journal_entry *e = &old->entries[r->taken[i].index];
        if (e->opened)
            buf_add(&open, (struct span){ e->path, strlen(e->path) + 1 });
    }
    if (old)
        journal_unshare(old);
    /* Present all the while, for the stage may be looking. */
    auto_fd int presence = r->count ? take_fd(&r->presence) : -1;
    drop_taken(r, 0);
    struct error err;
    auto_mem char *file = realpath(r->spec.current, NULL);
    if (file && (r->journal = journal_open(file, &err)) && fstat(r->journal->fd, &st) == 0)
        r->inode = st.st_ino;
    for (struct span rest = buf_span(&open), path; r->journal && span_split(&rest, '\0', &path);)
        record_locked(r, &(struct change){ CHANGE_WRITE, path.ptr }, 0, &err);
}

static bool loses_contents(const struct change *c) {
    struct stat st;
    return (c->kind == CHANGE_WRITE || c->kind == CHANGE_REMOVE || c->kind == CHANGE_RENAME) &&
           !c->appends && lstat(c->path, &st) == 0 && S_ISREG(st.st_mode) && st.st_size > 0;
}

/* A run has no journal if the disk was too full to begin one. */
static bool is_disk_full(const char *path) {
    auto_mem char *copy = mem_strdup(path);
    struct statvfs fs;
    char *folder = dirname(copy);
    while (statvfs(folder, &fs) < 0)
        if (strlen(folder = dirname(folder)) <= 1)
            return false;
    return fs.f_blocks && (fs.f_bavail * fs.f_frsize < 64 * KIB || (fs.f_files && fs.f_favail < 8));
}

/* Whether the journal needs no word of it, as for the mode of a file that is being unpacked. */
static bool is_known(struct recorder *r, const struct change *c, pid_t caller) {
    size_t index = c->from ? JOURNAL_NONE : journal_find(r->journal, c->path);
    struct taken *t = index == JOURNAL_NONE ? NULL : find_taken(r, index);
    if (!t || !t->fresh || (c->kind <= CHANGE_WRITE && !r->journal->entries[index].opened))
        return false;
    *t = (struct taken){ index, caller, clock_ms(), true };
    return true;
}

int recorder_before(struct recorder *r, const struct change *c, pid_t caller, struct error *err) {
    if (!r->spec.current ||
        !(r->covers(r->context, c->path) || (c->from && r->covers(r->context, c->from))))
        return 0;
    if (c->kind >= CHANGE_MODE && r->journal && is_known(r, c, caller))
        return 0; /* even if a new run has begun, since that has taken the file along */
    follow(r);
    if (!r->journal)
        return loses_contents(c) && is_disk_full(r->spec.current)
                   ? fail(err, ERR_TOO_BIG, "the disk is too full for a copy")
                   : 0;
    if (r->in_call && r->journal->last[MARK_END])
        return 0;
    if (is_known(r, c, caller) || record_locked(r, c, caller, err) == 0)
        return 0;
    if (c->from || loses_contents(c))
        return -1;
    recorder_missed(r);
    return 0;
}

/* MARK_MISSED is made once, and the others only while a scan needs them. */
static void mark(struct recorder *r, enum mark what) {
    if (r->spec.current)
        follow(r);
    if (!r->journal)
        return;
    journal_lock(r->journal);
    if (what == MARK_MISSED ? !r->journal->last[what] : r->journal->watching)
        journal_mark(r->journal, what);
    journal_commit(r->journal, &(struct error){ 0 });
}

void recorder_missed(struct recorder *r) {
    mark(r, MARK_MISSED);
}

void recorder_call(struct recorder *r, bool starts) {
    r->in_call = starts;
    mark(r, starts ? MARK_CALL : MARK_CALLED);
}

/* Whether the thread may not yet have made the call that we let through. *last spares looking up
 * the same one again. */
static bool may_be_under_way(const struct taken *t, struct kin *last) {
    if (clock_ms() - t->when > SLOWEST_CALL_MS)
        return false;
    if (last->pid != t->caller && !tree_look_up(t->caller, last))
        *last = (struct kin){ t->caller };
    return last->busy;
}

void recorder_stamp(struct recorder *r, const struct table *held, pid_t idle) {
    follow(r);
    struct journal *j = r->journal;
    if (!j)
        return;
    auto_trail struct trail trail = { 0 };
    auto_mem bool *released = mem_new(r->count + 1);
    struct kin caller = { 0 };
    journal_lock(j);
    for (size_t i = 0; i < r->count; i++) {
        size_t index = r->taken[i].index;
        bool under_way = r->taken[i].caller != idle && may_be_under_way(&r->taken[i], &caller);
        struct state now;
        enum gap gap = trail_look(&trail, j->entries[index].path, &now);
        if (gap == GAP_SPECIAL)
            now = (struct state){ 0 };
        else
            journal_set_gap(j, index, gap);
        bool open = S_ISREG(now.mode) && table_get(held, now.inode, NULL);
        journal_set(j, index, AFTER, &now);
        if (open && !j->entries[index].opened)
            journal_note(j, index, JOURNAL_OPENED);
        if ((released[i] = !open && !under_way))
            journal_note(j, index, JOURNAL_RELEASED);
    }
    futimens(j->fd, NULL); /* should we be killed, this is when we last knew */
    if (journal_commit(j, &(struct error){ 0 }) < 0)
        return;
    for (size_t i = 0; i < r->count; i++)
        r->taken[i].index = released[i] ? JOURNAL_NONE : r->taken[i].index;
    drop_taken(r, r->count);
    journal_unshare(j);
    if (r->unsynced)
        journal_sync(j);
    r->unsynced = false;
}

void recorder_finish(struct recorder *r) {
    if (recorder_is_due(r))
        recorder_stamp(r, &(struct table){ 0 }, 0);
    mark(r, MARK_ALIVE);
}

int recorder_carry(struct journal *j, const char *path, uint64_t limit, struct error *err) {
    struct recording rec = { NULL, j, limit, .err = err };
    int status = touch_file(&rec, path, NEED_COPY);
    trail_free(&rec.trail);
    return status;
}
