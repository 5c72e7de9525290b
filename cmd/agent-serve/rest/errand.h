/* errand.h: a request whose answer takes time is worked out by a copy of this process, so that no
 * stream waits for it. A few run at once, and the rest wait their turn. */
#pragma once

#include "server/server.h"

struct errand_kind {
    /* Appends the answer. It may block, and whatever it changes in memory is lost. */
    int (*work)(struct server *s, const struct http_call *c, struct buf *out, struct error *err);
    /* In the server: ends the call with the answer of work that began at that wall time. If NULL,
     * the answer is JSON. */
    void (*reply)(struct http_call *c, struct span answer, int64_t began);
};

/* Ends the call, in time. */
void errand_start(struct http_call *c, struct errand_kind kind);
