/* recorder.h: a warden's part in its session's journal. It is told of each change before that
 * happens, and saves what would be lost. Afterwards it stamps the path, so that the change can be
 * told from any that somebody else makes later. */
#pragma once

#include "config/setup.h"
#include "journal/journal.h"

enum change_kind {
    CHANGE_CREATE, /* a file that is not there yet is opened, or a FIFO is made */
    CHANGE_WRITE,  /* a file that is there is opened for writing, or truncated */
    CHANGE_MKDIR,
    CHANGE_SYMLINK,
    CHANGE_LINK,
    CHANGE_REMOVE,
    CHANGE_RENAME,
    CHANGE_EXCHANGE, /* path and from swap places */
    CHANGE_MODE,
    CHANGE_OWNER,
    CHANGE_DETAILS, /* times, or extended attributes */
};

/* The paths are absolute, with the links that the call would follow resolved. */
struct change {
    enum change_kind kind;
    const char *path;
    const char *from; /* for a link, a rename or an exchange; else NULL */
    bool appends;     /* the file is opened only to add to its end, which loses nothing */
};

/* Where a session's changes go. All of it is borrowed. */
struct recorder_spec {
    const char *current; /* see journal.h; NULL if nothing is recorded */
    uint64_t limit;      /* on the bytes that one run may copy */
};

/* Those two, for a session. The caller owns the first. */
char *recorder_current(const struct setup *setup);
uint64_t recorder_limit(const struct setup *setup);

/* Starts with the first three set, and lasts as long as the process. */
struct recorder {
    struct recorder_spec spec;
    bool (*covers)(const void *context, const char *path);
    const void *context;

    struct journal *journal; /* NULL until the session has begun a run */
    ino_t inode;             /* its file's */
    struct taken *taken;     /* the entries that we have yet to stamp for good */
    size_t count;
    struct table places; /* from an entry's index to its place in taken */
    int presence;        /* locked while there are any: see recorder_any_at_work() */
    bool in_call;
    bool unsynced; /* contents have been saved since the last stamp */
    int64_t sync_debt_until;
};

/* Fails with ERR_TOO_BIG if the change would lose something for which there is no room. caller is
 * the thread that makes it. */
int recorder_before(struct recorder *r, const struct change *c, pid_t caller, struct error *err);
/* Says that some change cannot be recorded. */
void recorder_missed(struct recorder *r);

/* Says that a tool call starts, or has ended. One outside any run is the user's own command, and is
 * not recorded. */
void recorder_call(struct recorder *r, bool starts);
/* Whether recorder_stamp() has work. Call that when a tool call ends, and every RECORDER_STAMP_MS.
 */
static inline bool recorder_is_due(const struct recorder *r) {
    return r->count > 0;
}

enum { RECORDER_STAMP_MS = 250 };

/* held has the inode numbers of the files that the warden's processes can still write. Those are
 * stamped again each time. idle is a thread that is known to be past its changes, or 0. */
void recorder_stamp(struct recorder *r, const struct table *held, pid_t idle);
/* Once all those processes have ended. */
void recorder_finish(struct recorder *r);

/* Whether a file is an SQLite database: by its size, which is of whole pages, and by its head. */
static inline bool recorder_may_be_database(const struct state *s) {
    return S_ISREG(s->mode) && s->size && s->size % 512 == 0;
}

bool recorder_is_database(int fd);
/* For the tool stage: whether a living warden of that session has paths to stamp. */
bool recorder_any_at_work(const char *current);
/* Enters in a new run's journal a file that a job holds open, whose writes nobody will hear of. */
int recorder_carry(struct journal *j, const char *path, uint64_t limit, struct error *err);
