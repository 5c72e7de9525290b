/* save.h: gives one of the user's files new contents, and changes nothing else about it.
 *
 * It writes through symbolic links and makes missing folders. Mode, owner, extended attributes and
 * hard links stay. Where a fresh file can have all those, readers see all of the old or all of the
 * new, after a power cut too; elsewhere the file is written in place, once the space for it is
 * reserved. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

/* Starts as { .fd = -1 }. */
struct save {
    struct stat old; /* set by the caller: the file as it was read; all zero if there was none */
    char *target, *draft;
    int fd;
    struct span bytes;
};

/* The first step, which does all that is likely to fail and leaves the file alone. Borrows bytes
 * until the second. A new file gets mode, less the umask. */
int save_prepare(struct save *s, const char *path, struct span bytes, mode_t mode,
                 struct error *err);
/* The second. It is ERR_BUSY if a file that was to be new has been made meanwhile. */
int save_commit(struct save *s, struct error *err);
/* In place of both steps, sets the file aside as the draft: save_free() then removes it, unless
 * save_put_back() comes first. A symbolic link goes, and not what it leads to. */
int save_set_aside(struct save *s, const char *path, struct error *err);
bool save_put_back(struct save *s);
/* Whether the file at path is no longer the one that s->old describes. */
bool save_is_stale(const struct save *s, const char *path);
/* Removes a draft that was not committed. */
void save_free(struct save *s);

/* Both steps, whatever the file holds. */
int save_file(const char *path, struct span bytes, struct error *err);
