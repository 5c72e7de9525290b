/* sandbox.h: the confinement of the shells that the service starts. Those with one workspace and
 * one policy share it, and so its warden. */
#pragma once

#include "term/shell.h"

struct sandbox {
    struct setup setup;
    struct confine *root, *granted;
    jv grants;              /* the stored ones, as they were when it was made */
    struct confine *shells; /* granted, with shell_files readable: these terminals are the user's */
    jv shell_files;
    size_t users; /* a terminal takes itself off this count when it is freed */
    struct sandbox *next;
};

/* The sandbox in list for cwd's workspace, made if need be, and lent. Borrows settings. */
struct sandbox *sandbox_for(struct sandbox **list, const char *cwd, jv settings, struct error *err);
/* As shell_start(), and adds a user. */
struct proc *sandbox_start(struct sandbox *box, const struct shell_spec *spec, int *master,
                           struct error *err);
/* Frees those with no users, and so ends the daemons that left their terminals' sessions. */
void sandboxes_tidy(struct sandbox **list);
