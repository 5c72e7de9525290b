/* checkpoint.h: the two checkpoints around a run, which the tool stage takes: one before the first
 * call that may change something, whoever serves it, and one at the end. A run that only talks or
 * reads has neither. */
#pragma once

#include "base/id.h"
#include "machine/job.h"

struct checkpoint {
    bool offered;  /* by the tool stage */
    struct id run; /* what the run's user records and its checkpoints are known by */
    enum { CHECKPOINT_UNTRIED, CHECKPOINT_OPEN, CHECKPOINT_OVER } state;
    step *then;
};

void checkpoint_ready(struct machine *m, struct record ready);
/* For a run that begins. */
void checkpoint_reset(struct machine *m);
/* Whether a call of that tool, whose name has no quotes, may change files. */
bool checkpoint_is_needed_by(const struct machine *m, struct span tool);

/* Both say whether there is anything to wait for; if so, then is the job's next step. */
bool checkpoint_begin(struct machine *m, step *then);
bool checkpoint_end(struct machine *m, step *then);

/* Opens a checkpoint record for the tool stage, whose answer next will find in job_answer(). Add
 * any more fields to the result, then call emit_end(). */
struct buf *checkpoint_ask(struct machine *m, const char *action, step *next);
/* Fails if that answer is a failure, or never came. */
int checkpoint_outcome(const struct machine *m, struct error *err);
