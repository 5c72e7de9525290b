/* journal.h: what one run changed: each path's state before and after, and the contents that go
 * with them. It is a file of checksummed records that is only appended to, by every warden of the
 * session and by its tool stage in turn. Each of them keeps an index of it in memory.
 *
 *     STORE/RUN.journal       the records, small contents among them
 *     STORE/RUN.files/        large contents, copied or hard-linked
 *     STORE/SESSION.current   a link to the journal that the session's wardens write in
 *
 * Numbers are in this machine's byte order: a store describes one disk's inodes. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "journal/state.h"

#define JOURNAL_NONE SIZE_MAX

struct journal_entry {
    char *path;           /* absolute */
    struct state side[2]; /* AFTER is as it was last stamped */
    enum gap gap;
    uint32_t writers; /* how many wardens have yet to stamp it for good */
    bool carried;     /* a job had it open as the run began, and its warden has yet to notice */
    bool opened;      /* the file has been open for writing, or changed under another name */
    bool mixed;       /* somebody else changed it in mid-run, so BEFORE is what they left */
};

static inline bool journal_is_unsettled(const struct journal_entry *e) {
    return e->writers || e->carried;
}

/* Moments in a run. The numbers are stored. */
enum mark {
    MARK_BEGIN,
    MARK_END,
    MARK_WATCH, /* from here to MARK_UNWATCH, programs run whose changes only a scan can find */
    MARK_UNWATCH,
    MARK_CALL, /* meanwhile, a confined call runs from here to MARK_CALLED */
    MARK_CALLED,
    MARK_ALIVE,  /* a warden was still there */
    MARK_MISSED, /* some change went unrecorded */
    MARK_COUNT,
};

struct journal_mark {
    enum mark mark;
    int64_t time; /* by the clock that files' times come from */
};

/* Members are for reading. */
struct journal {
    int fd;
    char *folder; /* RUN.files */
    struct journal_entry *entries;
    size_t count;
    struct journal_mark *marks;
    size_t mark_count;
    int64_t last[MARK_COUNT]; /* the time of each kind's last mark, or 0 */
    bool watching;
    bool damaged;    /* whole records have been lost, as in a power cut */
    uint64_t copied; /* bytes of contents, but for those that are hard-linked */
    uint64_t size;   /* of the records that have been indexed */

    struct table by_path, by_file, contents[2], attributes;
    struct buf unwritten;
    uint64_t locked_at; /* the size when the lock was taken */
    struct buf linked;  /* the names of files that we have hard-linked, each with its NUL */
    bool unsynced, named;
};

/* The STORE of a workspace, whose path is canonical. The caller owns the result. */
char *journal_store(const char *workspace);

/* file ends in ".journal". The caller owns the result. Opening gives ERR_NOT_FOUND if it is
 * missing, and ERR_INPUT if it is not a journal of this version. */
struct journal *journal_create(const char *file, struct error *err);
struct journal *journal_open(const char *file, struct error *err);
void journal_close(struct journal *j);

static inline void drop_journal(struct journal **j) {
    journal_close(*j);
}

#define auto_journal __attribute__((cleanup(drop_journal)))

/* Changes are made between a lock, which first reads what others have added, and a commit. If that
 * fails, none of them has been made. */
void journal_lock(struct journal *j);
int journal_commit(struct journal *j, struct error *err);
/* Waits until the disk has what we have added. */
void journal_sync(struct journal *j);

/* The entry for a path; and the one whose BEFORE is the same file as s. Else JOURNAL_NONE. */
size_t journal_find(const struct journal *j, const char *path);
size_t journal_find_file(const struct journal *j, const struct state *s);
/* Adds an entry, whose AFTER is as its BEFORE for now. One that is there already becomes mixed. */
size_t journal_add(struct journal *j, const char *path, const struct state *before);
void journal_set(struct journal *j, size_t index, enum side side, const struct state *s);
void journal_set_gap(struct journal *j, size_t index, enum gap gap);

/* The numbers are stored. */
enum journal_event {
    JOURNAL_TAKEN,     /* by one more warden, which will stamp it */
    JOURNAL_RELEASED,  /* by that warden */
    JOURNAL_ABANDONED, /* by all, since they have died */
    JOURNAL_OPENED,
    JOURNAL_CARRIED,
};

void journal_note(struct journal *j, size_t index, enum journal_event event);
void journal_mark(struct journal *j, enum mark mark);
/* Waits until a write to the file that s describes would change its times. */
void journal_await_tick(const struct journal *j, const struct state *s);
/* Whether a scan was on at that time, and no confined call was under way. */
bool journal_was_blind(const struct journal *j, int64_t time);

/* Contents are known by their side and their state_version(). */

enum keeping {
    KEEP_COPY,
    KEEP_REMOVED, /* the name is about to go, so a hard link will do */
    KEEP_LINKED,  /* and is better than a copy, however small the file */
};

/* Keeps what is at path as the contents of s, unless they are kept already. Copies may take room
 * bytes. ERR_TOO_BIG for lack of room, and ERR_NOT_FOUND if the file cannot be read. */
int journal_keep(struct journal *j, enum side side, const struct state *s, struct trail *t,
                 const char *path, enum keeping how, uint64_t room, struct error *err);
int journal_keep_bytes(struct journal *j, enum side side, const struct state *s, struct span bytes,
                       struct error *err);
/* Copies what KEEP_REMOVED linked, if it has kept its other name after all. */
void journal_unshare(struct journal *j);
bool journal_has(const struct journal *j, enum side side, const struct state *s);
/* s's digest, if that is known without reading. */
uint64_t journal_digest(const struct journal *j, enum side side, const struct state *s);
/* Replaces *out. False if they are missing or damaged. */
bool journal_read(const struct journal *j, enum side side, const struct state *s, struct buf *out);
/* The file that holds them, or NULL if they are small or missing. The caller owns the name. */
char *journal_file(const struct journal *j, enum side side, const struct state *s);

/* Extended attributes are known by their state_file(). */
void journal_keep_attributes(struct journal *j, const struct state *s, const char *path);
bool journal_read_attributes(const struct journal *j, const struct state *s, struct buf *out);
