/* restore.h: carries out a plan. */
#pragma once

#include "checkpoints/plan.h"

/* For a step of one run. Touches only the paths that are PLAN_CHANGE, and first keeps in the
 * journal all that it will replace. Each file is replaced whole or not at all, so after a failure a
 * new plan for the same step finishes the work. */
int restore_run(struct plan *p, struct error *err);
