/* checkpoints.h: the tool stage's door to them. The work is done by a keeper, which is confined as
 * a tool is, but may write the store. */
#pragma once

#include "confine/confine.h"
#include "link/link.h"

/* Starts as { 0 }. */
struct checkpoints {
    struct link *keeper;
    bool restores; /* it may write the workspace, whatever tools may */
};

/* Serves a checkpoint record, and appends its answer. It waits for that, so the calls that follow
 * do too. */
void checkpoints_serve(struct checkpoints *c, const struct setup *setup, struct confine *confine,
                       struct record r, struct buf *out);
/* Call it when the setup changes, too. */
void checkpoints_close(struct checkpoints *c);
