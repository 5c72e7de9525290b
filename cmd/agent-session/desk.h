/* desk.h: where one session is open at a time, and the ways to come by it. The stage and the
 * subcommands both work at one. */
#pragma once

#include "store/context.h"
#include "store/rewind.h"
#include "store/session.h"

/* The fields of an open record; see agent-protocol(7). All are borrowed, and may be NULL or 0. */
struct opening {
    const char *mode, *id, *from, *path;
    struct rewind to;
};

/* Starts with its workspace, and owns its members. */
struct desk {
    char *workspace;
    bool unsaved;
    struct session *session; /* NULL until one is opened */
    struct buf notices;      /* records for the user, which the owner takes away */
};

/* The canonical form of folder or, given NULL, of the current one. The caller owns it. */
char *desk_workspace(const char *folder, struct error *err);
/* On failure, the session that was open stays so. */
int desk_open(struct desk *d, const struct opening *o, struct error *err);
/* Must follow desk_open() before anything is appended: it reads the state. Given out, it writes
 * the session record and the live context there. */
int desk_load(struct desk *d, struct sink *out, struct error *err);
/* Reads a session by id as catalog_find() takes it, without its lock; or else the open one. */
int desk_read(struct desk *d, const char *id, struct view *v, struct history *h, struct error *err);
void desk_free(struct desk *d);

#define auto_desk __attribute__((cleanup(desk_free)))
