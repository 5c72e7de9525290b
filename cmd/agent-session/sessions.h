/* sessions.h: a workspace's sessions, of which one is open at a time, and the ways to open one. The
 * stage and the subcommands share it. */
#pragma once

#include "store/history.h"
#include "store/selection.h"
#include "store/session.h"

/* The fields of an open record; see agent-protocol(7). All are borrowed, and may be NULL or 0. */
struct opening {
    const char *mode, *id, *from, *path;
    struct rewind to;
};

/* Starts with its workspace, and owns its members. */
struct sessions {
    char *workspace;
    bool unsaved;
    struct session *session; /* NULL until one is opened */
    struct buf notices;      /* records for the user, which the owner takes away */
};

/* The canonical form of folder or, given NULL, of the current one. The caller owns it. */
char *sessions_workspace(const char *folder, struct error *err);
/* On failure, the session that was open stays so. */
int sessions_open(struct sessions *all, const struct opening *o, struct error *err);
/* Must follow sessions_open() before anything is appended: it reads the state. Given out, it writes
 * the session record and the live context there. */
int sessions_load(struct sessions *all, struct sink *out, struct error *err);
/* Reads a session by id as catalog_find() takes it, without its lock; or else the open one. */
int sessions_read(struct sessions *all, const char *id, struct mapping *m, struct history *h,
                  struct error *err);
void sessions_free(struct sessions *all);
