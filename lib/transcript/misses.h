/* misses.h: tells from a session's records when a request missed the provider's cache, and why. */
#pragma once

#include "record/types.h"

struct miss {
    int64_t tokens;    /* that had been sent before and were not read from the cache; or 0 */
    const char *cause; /* static: clearing, compaction, undo, model, prompt or expiry */
};

/* Starts as { 0 }. */
struct misses {
    int64_t sent;           /* the tokens of the last request */
    uint64_t model, prompt; /* hashes of its own */
    bool cached;            /* the provider has been seen to cache */
    const char *edit;       /* what has changed the history since; or NULL */
    struct miss last;
};

/* Takes the records in order. Returns the miss that r, if it is a reply, shows. */
struct miss misses_follow(struct misses *m, struct record r);
