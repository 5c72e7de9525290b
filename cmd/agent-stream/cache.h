/* cache.h: the terms of the provider's prompt cache, and the request that only keeps it warm. */
#pragma once

#include "ask.h"

/* Writes the member "cache" of agent-protocol(7), from which the supervisor decides. */
void cache_emit_terms(struct buf *out, const struct client *c);
/* Sends q, which has been sent before, and asks for no reply. Appends the cache_kept record, which
 * has no usage if that failed. */
void cache_keep(struct client *c, const struct request *q, struct buf *out);
