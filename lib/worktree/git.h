/* git.h: the user's git, run unconfined on trees that tools have written. So it is told where the
 * repository is and never reads a tree's .git, it runs no hook or monitor, and a filter or merge
 * driver runs only while the files that it names are as they were pinned. */
#pragma once

#include "base/error.h"

/* All of it is borrowed. */
struct git {
    const char *tree;   /* the work tree, and the folder that it runs in */
    const char *folder; /* the repository's; NULL: found from tree, which no tool has had yet */
    const char *index;  /* NULL: that folder's */
    bool finishes;      /* it is quick and takes a lock, so it outlives us */
    struct span input;
    int tolerated; /* an exit status that is no failure, besides 0 */
};

/* An object's name, with room for SHA-256. */
struct oid {
    char hex[65];
};

#define GIT_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Returns its status, and appends its stdout to out, which may be NULL. A failure has its words. */
int git_run(struct git g, const char *const words[], struct buf *out, struct error *err);
/* For a command whose output starts with an object's name. */
int git_name(struct git g, const char *const words[], struct oid *out, struct error *err);
/* A commit of tree that is on no branch. parent may be NULL. */
int git_commit(struct git g, const char *tree, const char *parent, struct oid *out,
               struct error *err);
/* Pins what the filters and merge drivers name in g.tree, and fails if any of that has changed. */
int git_check_helpers(struct git g, struct error *err);
/* Copies an index with its time, by which git knows which entries to doubt. If there is none at
 * from, there is none at to. */
int git_copy_index(const char *from, const char *to, struct error *err);
/* Stores g.tree as it is now, without what git ignores. g.index starts as a copy of index. */
int git_snapshot(struct git g, const char *index, struct oid *out, struct error *err);
