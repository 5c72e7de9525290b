/* usage.h: the token counts that assistant and result records carry. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

struct usage {
    int64_t input; /* leaves out the cache */
    int64_t output, cache_read, cache_write;
};

/* From a raw "usage" object. A missing count is 0. */
struct usage usage_of(struct span raw);
void usage_add(struct usage *total, struct usage more);
/* All four: for one reply, how much of the window is now filled. */
int64_t usage_sum(struct usage u);
void usage_emit(struct buf *out, const char *key, struct usage u);
