/* report.h: plans and steps, for people to read. */
#pragma once

#include "base/limits.h"
#include "checkpoints/plan.h"

/* A patch leaves out files that are larger. */
#define REPORT_FILE_MOST (16 * MIB)

/* These append lines: what will change; what stands in the way of the whole plan; and what else
 * stays as it is, with the reason. Long lists are cut short. The last says whether any of the
 * prompt's changes stay. */
void report_changes(struct buf *out, const struct plan *p);
void report_conflicts(struct buf *out, const struct plan *p);
bool report_left(struct buf *out, const struct plan *p);

/* Appends the step as a patch in git's form, and what that leaves out to *left. */
void report_patch(struct buf *out, struct buf *left, const struct step *s);
