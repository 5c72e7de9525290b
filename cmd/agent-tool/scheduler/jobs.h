/* jobs.h: what calls have left running, for the user to see and to stop. A job is a process whose
 * parent is one of our own, with all below it; its id is its pid. */
#pragma once

#include "scheduler/scheduler.h"

/* Appends a jobs record to d->out. */
void scheduler_list_jobs(struct scheduler *d);
/* Sends the job SIGTERM or, if it has had that, SIGKILL. Tells the outcome in a notice. */
void scheduler_stop_job(struct scheduler *d, int64_t id);
