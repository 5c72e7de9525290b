/* stored.h: what is stored of a session: its records, the server's note, and its uploads. Records
 * are read through a session stage that opens no session, and each such call blocks. */
#pragma once

#include "base/error.h"
#include "config/setup.h"
#include "link/link.h"
#include "json/json.h"

/* The caller owns the result. */
struct link *stored_open(const struct setup *setup, struct error *err);
/* The sessions record's list: the workspace's, or all; and only the ids that start with prefix, if
 * that is given. The caller owns *list. */
int stored_list(struct link *stage, bool all, const char *prefix, jv *list, struct error *err);
/* Appends each stored record of a session, one a line. */
int stored_history(struct link *stage, const char *id, struct buf *records, struct error *err);
/* One of the workspace's sessions, as listed: the one of that id or, if loose, the only one whose
 * id starts so; the newest if id is NULL. Else ERR_NOT_FOUND. The caller owns *entry. */
int stored_find(const struct setup *setup, const char *id, bool loose, jv *entry,
                struct error *err);
/* Runs agent-session with these words, which end with NULL, and appends what it prints. */
int stored_command(const char *const words[], struct buf *out, struct error *err);
/* Appends one of the workspace's sessions as html, markdown or jsonl. */
int stored_export(const struct setup *setup, const char *id, const char *format, struct buf *out,
                  struct error *err);
/* Appends the records that a model would be sent, for one of the workspace's sessions. */
int stored_context(const struct setup *setup, const char *id, struct buf *records,
                   struct error *err);

/* What the server keeps about a session beside its records: "profile" and "pinned". */

/* The caller owns *out, an object that is empty if there is no note. */
int note_read(const char *id, jv *out, struct error *err);
/* Takes value. */
int note_set(const char *id, const char *key, jv value, struct error *err);
void note_remove(const char *id);

/* A session's uploaded files, in a folder that its tools can read and not write. */

/* Call before its loop starts: a sandbox can open only a folder that is there. */
void uploads_prepare(const char *session_id);
/* Stores a new file under that name, or a numbered one if it is taken. The caller owns the path. */
char *uploads_store(const char *session_id, const char *name, struct span bytes, struct error *err);
/* The real path of an upload, given by its path or its name; anything else is ERR_POLICY. The
 * caller owns it. */
char *uploads_find(const char *session_id, const char *given, struct error *err);
void uploads_remove(const char *session_id);
