/* merge.h: a worktree's change, and bringing it into the main tree. */
#pragma once

#include "worktree/worktree.h"

/* worktrees_open() for the current folder's workspace. It also takes back an apply that was cut
 * off. */
int merge_open(struct worktrees *all, bool needs_git, struct error *err);

/* { files, added, removed, altered }, which the caller owns. altered lists the files that were
 * there before, and have changed or gone. */
int merge_measure(const struct worktree *w, jv *out, struct error *err);

/* Merges w's work, which is up to date, as a prompt of a new session, so that agent undo takes it
 * back. With markers, conflicts are written too, and the result is then 1; without, they are
 * ERR_BUSY. Afterwards w is shelved or, with keeps, goes on from its work. It says what it did on
 * stderr. Once it has begun to write it goes on to the end, even if we are killed. */
int merge_apply(struct worktree *w, bool markers, bool keeps, jv flags, struct error *err);
