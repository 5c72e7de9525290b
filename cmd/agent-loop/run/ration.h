/* ration.h: children share their parent's limits, so each asks it before every request. They ask
 * together while there is plenty left, and one at a time when there is not. */
#pragma once

#include "machine/job.h"

/* In a child: then is taken once its parent allows a request. In any other loop, at once. */
void ration_await(struct machine *m, step *then);
/* The command by which the parent does so. */
void ration_take(struct machine *m, unsigned client, struct record r);
/* In a parent: answers those that have asked, or fails the job if nothing is left. */
void ration_share(struct machine *m);
