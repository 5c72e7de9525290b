/* session.h: the one writer of a session file. It holds the file's lock until it is freed, and a
 * write that fails leaves the file as it was. */
#pragma once

#include "store/history.h"
#include "store/stored.h"

/* Owns its members. */
struct session {
    struct head head;
    struct state state;
    char *workspace;
    char *path; /* NULL if the session is not saved, and lives in an anonymous file */
    int fd;     /* -1 until there is a file */
    bool created, written;
    bool unsynced; /* a power cut could still take what was appended */
    struct buf line;
};

/* A session with no file yet. id is unused and valid, or NULL for a fresh one. */
struct session *session_new(const char *workspace, const char *id, bool save);
/* Locks the file, which is ERR_BUSY if another has, and mends a torn end, which it tells of in
 * notices. Fill in the state before appending. */
struct session *session_resume(const char *workspace, const char *path, struct buf *notices,
                               struct error *err);
/* Makes the file of a new session, with the records in force in h, which may be empty. */
int session_fill(struct session *s, const struct history *h, struct error *err);
/* r is of a stored kind. */
int session_append(struct session *s, struct record r, struct error *err);
/* Waits until the disk has what was appended. */
int session_sync(struct session *s, struct error *err);
/* Leaves *v empty if there is no file yet. */
int session_map(const struct session *s, struct mapping *m, struct error *err);
/* Accepts NULL. */
void session_free(struct session *s);

static inline void drop_session(struct session **s) {
    session_free(*s);
}

#define auto_session __attribute__((cleanup(drop_session)))
