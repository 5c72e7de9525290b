/* restore.h: carries out a plan. */
#pragma once

#include "checkpoints/objects.h"
#include "checkpoints/plan.h"

/* Touches only the paths that are PLAN_CHANGE. Each file is replaced whole or not at all, so after
 * a failure a new plan for the same step finishes the work. */
int restore_run(const struct plan *p, struct objects *o, struct error *err);
