/* sandbox.h: the confinement of the shells that the service starts. Those with one workspace and
 * one policy share it, and so its two processes. */
#pragma once

#include "confine/git/keeper.h"
#include "term/shell.h"

struct sandbox {
    struct setup setup;
    struct confine *root, *granted;
    jv grants; /* the stored ones, as they were when it was made */
    struct keeper keeper;
    struct buf told; /* by the keeper, and not yet shown */
    int64_t next_inspection, next_look;
    size_t users; /* a terminal takes itself off this count when it is freed */
    struct sandbox *next;
};

/* The sandbox in list for cwd's workspace, made if need be, and lent. Borrows settings. */
struct sandbox *sandbox_for(struct sandbox **list, const char *cwd, jv settings, struct error *err);
/* As shell_start(), and adds a user. */
struct proc *sandbox_start(struct sandbox *box, const struct shell_spec *spec, int *master,
                           struct error *err);
/* Has the git quarantine look now, if that is cheap, and appends a line for each thing that it has
 * taken back. */
void sandbox_inspect(struct sandbox *box, struct buf *told);
/* Call before waking a shell, so that what the user has just changed in git is seen to be theirs.
 */
void sandbox_look(struct sandbox *box);
/* Frees those with no users, and so ends the daemons that left their terminals' sessions. */
void sandboxes_tidy(struct sandbox **list);
