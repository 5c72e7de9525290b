/* cache.h: writes in the tools' cache from outside the sandbox. Tools can put links there, so none
 * is followed. A failure only leaves a package manager more to fetch. */
#pragma once

#include "confine/plan/policy.h"

/* These take a path below p->cache. The first leaves a file alone that holds those bytes. */
bool cache_write(const struct policy *p, const char *path, struct span bytes);
void cache_remove(const struct policy *p, const char *path);

/* Fills the cache that holds path, or the one that a command line uses, from the user's. Either may
 * be NULL. *done has a bit for each that this process has filled, and starts as 0. */
void cache_seed(const struct policy *p, const char *path, const char *command, unsigned *done);
