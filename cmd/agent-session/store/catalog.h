/* catalog.h: where session files are, as agent-session(5) lays out. A workspace is a canonical
 * path. The caller owns each path that is returned. */
#pragma once

#include "base/error.h"
#include "base/id.h"
#include "store/stored.h"

#define CATALOG_SUFFIX ".jsonl"
#define CATALOG_NAMES ".names"

char *catalog_folder(const char *workspace);
/* Where a new session of that workspace goes. */
char *catalog_path(const char *workspace, const char *id);
/* The id that a file's name or path gives; empty if it is no session's. */
struct id catalog_id(const char *path);
int catalog_check_id(const char *id, struct error *err);

/* Calls visit for each session file of the workspace or, given NULL, of all. Its arguments are
 * lent; names is the descriptor of the folder's CATALOG_NAMES, or -1. */
struct catalog_file {
    const char *folder, *name;
    int folder_fd, names;
    struct id id;
};

void catalog_each(const char *workspace, void (*visit)(void *, const struct catalog_file *),
                  void *context);

/* The file of exactly that valid id, in any workspace; NULL if there is none. */
char *catalog_exact(const char *workspace, const char *id);
/* The file of the session that was last used in that folder, else its work tree's newest;
 * NULL if there is none. */
char *catalog_last(const char *workspace);
/* The newest session whose folder is gone, as after a rename, or NULL. That folder goes in *cwd,
 * which starts as NULL. */
char *catalog_stranded(char **cwd);
/* For an id as a user gives it: a name or a unique prefix will do, and NULL means the last session.
 */
char *catalog_find(const char *workspace, const char *id, struct error *err);

/* These keep hints that spare a search. The files are the truth, so a failure does no harm. */
void catalog_note_use(const char *workspace, const char *path);
void catalog_note_name(const char *path, struct span raw_name);

/* What is known of a session from the first page of its file. */
struct listed {
    struct head head; /* with the latest name */
    char *path;
    char *title; /* the start of the first message, on one line */
    int64_t updated_ns;
};

/* Starts as { 0 }, and owns its members. */
struct listing {
    struct listed *sessions; /* the newest first */
    size_t count;
    bool named;         /* set it first to read only the sessions that have a name */
    const char *prefix; /* borrowed; set it first to read only the ids that start so */
};

/* The workspace's sessions or, given NULL, all. */
void listing_read(struct listing *l, const char *workspace);
/* Appends one session's members to an open object. */
void listed_emit(struct buf *out, const struct listed *s);
void listing_free(struct listing *l);

#define auto_listing __attribute__((cleanup(listing_free)))

/* Appends the start of text, up to about most bytes, as one line that is safe for a terminal. */
void listing_excerpt(struct buf *out, struct span text, size_t most);
