/* shelf.h: the stored sessions, through a session stage that opens none. Each call waits. */
#pragma once

#include "config/setup.h"
#include "link/link.h"

/* The caller owns the result. */
struct link *shelf_open(const struct setup *setup, struct error *err);
/* The sessions record's list: the workspace's, or all; and only the ids that start with prefix, if
 * that is given. The caller owns *list. */
int shelf_list(struct link *shelf, bool all, const char *prefix, jv *list, struct error *err);
/* Appends each stored record of a session, one a line. */
int shelf_history(struct link *shelf, const char *id, struct buf *records, struct error *err);
/* One of the workspace's sessions, as listed: the one of that id or, if loose, the only one whose
 * id starts so; the newest if id is NULL. Else ERR_NOT_FOUND. The caller owns *entry. */
int shelf_find(const struct setup *setup, const char *id, bool loose, jv *entry, struct error *err);
/* Runs agent-session with these words, which end with NULL, and appends what it prints. */
int shelf_command(const char *const words[], struct buf *out, struct error *err);
/* Appends one of the workspace's sessions as html, markdown or jsonl. */
int shelf_export(const struct setup *setup, const char *id, const char *format, struct buf *out,
                 struct error *err);
/* Appends the records that a model would be sent, for one of the workspace's sessions. */
int shelf_context(const struct setup *setup, const char *id, struct buf *records,
                  struct error *err);
