/* worktree.h: git worktrees in which agents work apart, as agent-apply(1) describes. Each starts as
 * a snapshot of its origin, the base, and its change is the way from that to its own snapshot, the
 * work. One that is shelved has no checkout, and is only those two trees, which refs keep.
 *
 *     DATA/worktrees/PROJECT/.origin    a link to the workspace; see folder_origin()
 *     DATA/worktrees/PROJECT/NAME/      a checkout
 *     DATA/worktrees/PROJECT/.NAME.d/   its record and index, out of tools' reach
 *
 * A record is written once its checkout is whole, and changed before that goes. So whatever is left
 * by a process that was killed, worktrees_lock() can tell it from work. */
#pragma once

#include "worktree/git.h"
#include "json/json.h"

/* One workspace's. Starts as WORKTREES_NONE, and owns its members. */
struct worktrees {
    char *origin, *folder;
    char *git;   /* the origin's repository folder, or NULL */
    char *index; /* where snapshots are made */
    int lock;
};

#define WORKTREES_NONE                                                                             \
    { .lock = -1 }

/* Enough for worktrees_names(). It changes nothing. */
void worktrees_locate(struct worktrees *all, const char *workspace);
/* Also locks them. With needs_git, a workspace that is not the root of a work tree is an error. */
int worktrees_open(struct worktrees *all, const char *workspace, bool needs_git, struct error *err);
/* All else needs the lock. Taking it tidies up after temporary worktrees whose owner has died. */
int worktrees_lock(struct worktrees *all, struct error *err);
void worktrees_unlock(struct worktrees *all);
void worktrees_close(struct worktrees *all);
/* An array, which the caller owns. */
jv worktrees_names(const struct worktrees *all);
struct git worktrees_git(const struct worktrees *all);
/* The origin as it is now, uncommitted changes included. all->index then describes it. */
int worktrees_snapshot(const struct worktrees *all, struct oid *out, struct error *err);

#define auto_worktrees __attribute__((cleanup(worktrees_close)))

/* Starts as WORKTREE_NONE, and owns its members but the first. */
struct worktree {
    const struct worktrees *all;
    char *name, *path, *notes;
    char *branch;          /* the last that was made to keep its commits, or NULL */
    struct oid base, work; /* each may be empty */
    struct oid start;      /* the commit at which it was last checked out */
    bool checked_out;      /* path holds all of the work, which may have moved on */
    bool temporary;        /* it is to be shelved once nobody holds it */
    bool applied;
    bool is_copy; /* git knows nothing of it */
    int hold;
};

#define WORKTREE_NONE                                                                              \
    { .hold = -1 }

/* ERR_NOT_FOUND if there is none, and w is then ready for worktree_make(). */
int worktree_find(struct worktree *w, const struct worktrees *all, const char *name,
                  struct error *err);
/* Whether some other process holds it. */
bool worktree_is_held(const struct worktree *w);
/* Checks out w's work or, with base, a new one that replaces it. Takes the ignored files that the
 * settings name from the origin. A temporary one is held until worktree_free(). */
int worktree_make(struct worktree *w, const struct oid *base, jv settings, struct error *err);
/* In place of that: a temporary copy of all the origin's files, which needs no git. */
int worktree_make_copy(struct worktree *w, struct error *err);
/* Finds or makes the one of that name. One that has
 * work is ERR_BUSY, unless resumes is set. The caller sets w->temporary. */
int worktree_enter(struct worktree *w, const struct worktrees *all, const char *name, bool resumes,
                   jv settings, struct error *err);
/* The folder in w that stands for cwd, which is made if need be. The caller owns the result. */
char *worktree_folder(const struct worktree *w, const char *cwd);
/* Brings w->work up to date with the checkout, if there is one. */
int worktree_snapshot(struct worktree *w, struct error *err);
/* Stores w's members. */
int worktree_save(const struct worktree *w, struct error *err);
/* Whether the checkout may have files in a submodule or a new repository, which no snapshot holds.
 */
bool worktree_has_repository(const struct worktree *w);
/* Whether its HEAD may have new commits that no branch or tag has. */
bool worktree_has_commits(const struct worktree *w);
/* Gives those a branch, so that they outlive the checkout. */
int worktree_keep_commits(struct worktree *w, struct error *err);
/* Removes the checkout of a worktree whose work is up to date, unless it has a repository. Keeps
 * its commits. */
int worktree_shelve(struct worktree *w, struct error *err);
/* Removes all of it, work and commits included. */
void worktree_remove(struct worktree *w);
void worktree_free(struct worktree *w);

#define auto_worktree __attribute__((cleanup(worktree_free)))

/* The ref that keeps a side, "base" or "work". The caller owns it. */
char *worktree_ref(const char *workspace, const char *name, const char *side);
