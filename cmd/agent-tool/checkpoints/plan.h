/* plan.h: what it would take to bring a step's paths to one of its sides, given what the workspace,
 * which is the current folder, holds now. Planning changes nothing. */
#pragma once

#include "checkpoints/step.h"

enum verdict {
    PLAN_CHANGE,
    PLAN_DONE,      /* it is as it should be already */
    PLAN_UNCOVERED, /* see step_gap() */
    PLAN_OCCUPIED,  /* a folder that would go holds things that stay */
    PLAN_CONFLICT,  /* somebody has changed it since */
};

/* Starts as { step, to }, and borrows the step. */
struct plan {
    const struct manifest *step;
    enum side to;
    enum verdict *verdicts; /* one for each path */
};

void plan_make(struct plan *p);
size_t plan_count(const struct plan *p, enum verdict verdict);
void plan_free(struct plan *p);

#define auto_plan __attribute__((cleanup(plan_free)))

static inline const struct entry *plan_from(const struct plan *p, size_t index) {
    return step_at(p->step, index, p->to == BEFORE ? AFTER : BEFORE);
}

static inline const struct entry *plan_to(const struct plan *p, size_t index) {
    return step_at(p->step, index, p->to);
}

/* Whether what is there must go first, being of another kind than what is to come. */
static inline bool plan_removes(const struct plan *p, size_t index) {
    uint32_t from = plan_from(p, index)->mode;
    return from && (S_ISLNK(from) || (from & S_IFMT) != (plan_to(p, index)->mode & S_IFMT));
}

/* The folder that holds path, which is "." at the top. The caller owns the result. */
char *plan_parent(const char *path);
