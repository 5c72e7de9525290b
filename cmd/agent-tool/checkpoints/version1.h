/* version1.h: checkpoints of the first format, which listed the whole workspace before and after
 * each run. They are left as they are, and made into a journal when they are first needed.
 *
 *     STORE/RUN.step                    a manifest with two entries for each path that changed
 *     STORE/RUN.before, RUN.alive       a manifest of all, from a run that died, and when it did
 *     STORE/HEAD, objects/, refs/       a bare git repository with the contents
 *     STORE/inbox                       more of them, as input for git-fast-import(1) */
#pragma once

#include "checkpoints/scan.h"
#include "confine/confine.h"

/* old names such a store and the folder that it is of. Writes a journal at file, or gives
 * ERR_NOT_FOUND. Git runs under confine, with leave to write the store. */
int version1_convert(const struct scan *old, const char *run, struct confine *confine,
                     const char *file, struct error *err);
