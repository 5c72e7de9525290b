/* checkpoints.h: the tool stage's door to them. The work is done by a clerk, which is confined as
 * a tool is, but may write the store. */
#pragma once

#include "scheduler/scheduler.h"

/* Starts as { 0 }. */
struct checkpoints {
    struct link *clerk;
    bool restores; /* it may write the workspace, whatever tools may */
};

/* Serves a checkpoint record, and appends its answer to the scheduler's output. It waits for that,
 * so the calls that follow do too. */
void checkpoints_serve(struct checkpoints *c, struct scheduler *d, struct record r);
/* Call it when the setup changes, too. */
void checkpoints_close(struct checkpoints *c);
