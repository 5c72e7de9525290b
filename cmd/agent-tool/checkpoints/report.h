/* report.h: plans and steps, for people to read. */
#pragma once

#include "checkpoints/objects.h"
#include "checkpoints/plan.h"

/* These append lines: what will change; what was changed since, and stands in the way; and what
 * else stays as it is, with the reason. Long lists are cut short. */
void report_changes(struct buf *out, const struct plan *p);
void report_conflicts(struct buf *out, const struct plan *p);
void report_left(struct buf *out, const struct plan *p);
/* Whether the last of those names something that the prompt is known to have changed. */
bool report_left_matters(const struct plan *p);

/* Appends the step as a patch in git's form, and what that leaves out to *left. */
int report_patch(struct buf *out, struct buf *left, const struct manifest *step, struct objects *o,
                 struct error *err);
