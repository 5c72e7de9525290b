/* store.h: one workspace's checkpoints, in a private folder. journal.h, scan.h and version1.h say
 * what it holds. The caller holds the folder's lock. */
#pragma once

#include "checkpoints/scan.h"
#include "checkpoints/step.h"
#include "confine/confine.h"

/* All of it is borrowed. */
struct store {
    struct scan scan;
    const char *current;     /* the session's link to its newest journal */
    const char *cwd;         /* which named the store in version 1 */
    struct confine *confine; /* for what reads that version */
};

/* From store_begin() on, the session's wardens record in that run's journal. They go on after
 * store_end(), for what its background jobs do, until another begins. */
int store_begin(const struct store *s, const char *run, struct error *err);
int store_end(const struct store *s, const char *run, struct error *err);
/* Call these around whatever no broker sees. Neither minds being called twice. */
int store_watch(const struct store *s, const char *run, struct error *err);
int store_unwatch(const struct store *s, const char *run, struct error *err);
/* Before files are restored: what jobs do from here on belongs to no prompt. */
int store_suspend(const struct store *s, struct error *err);

/* Adds a run to a step, and ends it if it died. ERR_NOT_FOUND if it has no checkpoint any more. */
int store_load(const struct store *s, const char *run, struct step *step, struct error *err);

/* Drops the oldest runs of a store that is past its limit and those of over 30 days, and removes
 * the stores beside it that have not been used for as long. */
void store_prune(const struct store *s);
