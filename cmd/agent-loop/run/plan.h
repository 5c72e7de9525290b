/* plan.h: the planner. Up to three requests on the side (analysis, review, plan) give a plan,
 * which is stored as a reply and becomes the todo list. If they fail, the run goes on without. */
#pragma once

#include "machine/job.h"

/* Unless the run's plan is forced, the model may answer that the task needs no plan. */
void plan_begin(struct machine *m, step *then);
/* Tells the clients of a plan that has just been stored. */
void plan_announce(struct machine *m, struct record reply);
