/* state.h: what is at a path, and how to look without being led elsewhere. Whoever uses this is not
 * confined, while tools can change any folder on the way, so no symbolic link is ever followed. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "base/buf.h"

/* As it is on disk. All zero: there is nothing at the path. */
struct state {
    uint64_t inode, size;
    uint64_t digest;             /* of the contents, or 0 if they have not been read */
    int64_t mtime, ctime, birth; /* in nanoseconds; birth is 0 if the file system does not say */
    uint32_t mode, owner, group, links;
};

enum side { BEFORE, AFTER };

static inline enum side side_opposite(enum side side) {
    return side == BEFORE ? AFTER : BEFORE;
}

/* Why a change cannot be undone. The numbers are stored. */
enum gap {
    GAP_NONE,
    GAP_IGNORED, /* these five are of things that a scan leaves out */
    GAP_REPOSITORY,
    GAP_OURS,
    GAP_HUGE,
    GAP_NO_ROOM,
    GAP_UNREADABLE,
    GAP_SPECIAL,  /* a socket or a device */
    GAP_MOVED,    /* it came from where nothing is kept, so taking it away would leave no copy */
    GAP_LATER,    /* it changed after the run had died */
    GAP_DOUBTFUL, /* a scan found it, and it may be somebody else's change */
    GAP_COUNT,
};

static inline bool state_has_contents(const struct state *s) {
    return s->size && (S_ISREG(s->mode) || S_ISLNK(s->mode));
}

/* Names the file, under whatever path; and that file with the bytes that it had then. */
uint64_t state_file(const struct state *s);
uint64_t state_version(const struct state *s);
/* Whether kind, mode and owners are the same. */
bool state_same_mode(const struct state *a, const struct state *b);
/* Whether stat() shows no change from one to the other, other than a new or lost name. */
bool state_same_stamp(const struct state *a, const struct state *b);
/* Whether putting one in place of the other would change nothing that we restore. */
bool state_alike(const struct state *a, const struct state *b);
/* Never 0. For git's index it leaves out what `git status` refreshes. */
uint64_t state_digest(const char *path, struct span bytes);
int64_t state_time(struct timespec t);

/* The folders that lead to the last path that was asked about, held open. Starts as { 0 }. Free it
 * whenever one of them may have been moved; it can be used again. */
struct trail {
    struct buf path;
    int *folders;
    size_t depth;
};

/* The folder that holds an absolute path, lent until the next call, and in *name its last part.
 * -1 with errno, which is ENOENT or ENOTDIR if there is no such folder. */
int trail_parent(struct trail *t, const char *path, const char **name);
/* GAP_NONE, GAP_UNREADABLE or GAP_SPECIAL. */
enum gap trail_look(struct trail *t, const char *path, struct state *out);
/* Opens a file for reading. The caller owns the result, which may be -1. */
int trail_open(struct trail *t, const char *path);
/* Replaces *out with the bytes of the file or link that s describes, up to its size. */
bool trail_read(struct trail *t, const char *path, const struct state *s, struct buf *out);
void trail_free(struct trail *t);

#define auto_trail __attribute__((cleanup(trail_free)))
