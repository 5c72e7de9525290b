/* scan.h: the files by which a repository makes git run things. Tools can write here and we are
 * not confined, so no link is followed and no folder is entered that tools could not write. */
#pragma once

#include <sys/stat.h>

#include "confine/plan/policy.h"

struct git_file {
    char *folder;     /* the git folder, canonical */
    const char *name; /* within it, such as hooks/pre-commit; lent from path */
    char *path;
    dev_t device; /* with inode, the folder's: it stays the same repository when it is moved */
    ino_t inode;
    mode_t mode;
    struct timespec changed;
    struct buf bytes; /* or a link's target */
    bool whole;       /* else bytes only tells versions apart */
};

/* Starts as { 0 }. */
struct gitscan {
    struct git_file *files;
    size_t count;
};

/* Looks at the repositories of the workspace and of the granted folders, and at those in found, as
 * search_repositories() gives it, with their submodules and worktrees. */
void gitscan_take(struct gitscan *s, const struct policy *p, struct span found);
/* Whether writing just that file could change what a scan finds. */
bool gitscan_concerns(const char *workspace, const char *path);
/* The same file in another scan, or NULL. */
const struct git_file *gitscan_find(const struct gitscan *s, const struct git_file *like);
void gitscan_free(struct gitscan *s);
