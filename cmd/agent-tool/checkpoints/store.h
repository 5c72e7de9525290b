/* store.h: one workspace's checkpoints, in a folder that holds
 *
 *     latest           the newest manifest, which spares the next one its reading
 *     RUN.before       the manifest from before a run that is under way, or that died
 *     RUN.alive        locked while that run lasts, and written to as it does
 *     RUN.step         what a run changed
 *     pruned           its time is that of the last pruning for age
 *     HEAD, inbox, objects/, refs/    see objects.h
 *
 * The workspace is the current folder, and the caller holds the folder's lock. */
#pragma once

#include "checkpoints/objects.h"
#include "checkpoints/walk.h"

enum { STORE_PULSE_MS = 500 };

/* Starts as { .folder, .limit, .ours, .alive = -1 }, and borrows the paths. */
struct store {
    const char *folder;
    uint64_t limit; /* on its size */
    char *ours[WALK_OURS];
    int alive; /* of the run that we have begun, or -1 */
};

/* These take the checkpoints around a run. One that fails leaves nothing that could be used. */
int store_begin(struct store *s, const char *run, struct error *err);
int store_end(struct store *s, const char *run, struct error *err);
/* Call it every STORE_PULSE_MS in between, lock or no lock: should the run die, that tells its
 * changes from later ones. */
void store_pulse(const struct store *s);

/* What the run changed. ERR_NOT_FOUND if it had no checkpoint, or has none any more. */
int store_step(struct store *s, const char *run, struct manifest *out, struct error *err);
