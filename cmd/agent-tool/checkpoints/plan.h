/* plan.h: what it would take to bring a step's paths to one of its sides, given what is there now.
 * Planning changes nothing. */
#pragma once

#include "checkpoints/step.h"

enum verdict {
    PLAN_CHANGE,
    PLAN_DONE,      /* it is as it should be already, or is one of git's objects, which stay */
    PLAN_UNCOVERED, /* see its gap */
    PLAN_OCCUPIED,  /* a folder that would go holds things that stay */
    PLAN_LOST,      /* the contents that it should get are not to be had */
    PLAN_CONFLICT,  /* somebody has changed it since */
    PLAN_MOVED_ON,  /* or has changed the repository that it belongs to */
    PLAN_IN_USE,    /* it is part of a database that is open */
};

/* Starts as { step, to, store }, and borrows those. */
struct plan {
    const struct step *step;
    enum side to;
    const char *store;
    enum verdict *verdicts; /* one for each change */
    struct state *found;    /* and what is at its path */
    struct table restored;  /* from the version of a file that we put back to the one that it was */
    struct trail trail;
};

void plan_make(struct plan *p);
size_t plan_count(const struct plan *p, enum verdict verdict);
/* Notes for later plans that the file which now describes has the contents of was. */
void plan_note_restored(struct plan *p, const struct state *now, const struct state *was);
void plan_free(struct plan *p);

#define auto_plan __attribute__((cleanup(plan_free)))

static inline const struct state *plan_from(const struct plan *p, size_t index) {
    return &p->step->changes[index].side[side_opposite(p->to)];
}

static inline const struct state *plan_to(const struct plan *p, size_t index) {
    return &p->step->changes[index].side[p->to];
}

/* Whether what is there must go first, being of another kind than what is to come. */
static inline bool plan_removes(const struct plan *p, size_t index) {
    uint32_t from = plan_from(p, index)->mode;
    return from && (S_ISLNK(from) || (from & S_IFMT) != (plan_to(p, index)->mode & S_IFMT));
}

/* Whether the verdict stops the whole plan, unless the user says to keep such paths. What is
 * ignored does not: each build changes it. */
static inline bool plan_blocks(const struct plan *p, size_t index) {
    return p->verdicts[index] >= PLAN_CONFLICT && p->step->changes[index].area != AREA_IGNORED;
}
