/* keeper.h: the process that runs the git quarantine. It is one of its own so that it can act on
 * what a background job does while we wait, and after we have been killed. What changes while
 * nothing confined runs is the user's, and stays. */
#pragma once

#include "confine/confine.h"

/* Starts as { 0 }, and costs nothing until the first keeper_begin(). */
struct keeper {
    struct proc *proc;
    int channel;
    bool off; /* the last call was not confined */
};

/* Call these around whatever may write under c; such pairs may overlap. Each appends a line for
 * every thing taken back since the last, with the command that restores it. */
void keeper_begin(struct keeper *k, struct confine *c, struct buf *out);
/* left_jobs: something that was started still runs. */
void keeper_end(struct keeper *k, bool left_jobs, struct buf *out);
/* Tells that a job has been started from c, inside a pair or after one. From then on only c's
 * children count as jobs, and not all that descends from us: an owner may have several keepers. */
void keeper_started(struct keeper *k, const struct confine *c, struct buf *out);
/* Call before ending the jobs, while it can still be seen whether they have only slept. */
void keeper_look(struct keeper *k, struct buf *out);
/* Call once all that was started has been ended. It ends an open pair too. */
void keeper_close(struct keeper *k, struct buf *out);
