/* prune.h: keeps the stores within their limits. */
#pragma once

#include "checkpoints/store.h"

/* Does whatever is due, which is mostly nothing: has git take in a large inbox, drops the oldest
 * steps of a store that is past its limit and those of over 30 days, and removes the stores beside
 * it that have not been used for as long. The caller holds the store's lock. */
int prune_store(const struct store *s, struct error *err);
