/* chain.h: takes one event through its hooks, in order, without ever waiting. Rewrites chain, and
 * the first block ends it. Where a hook can block, one that is broken does. */
#pragma once

#include "context.h"
#include "hooks/hook.h"

/* Starts as { .event = event }, which it takes. */
struct chain {
    struct event event; /* with the arguments as rewritten so far */
    bool rewritten;
    char *refusal; /* why it was blocked, or NULL */

    size_t next;
    struct buf payload;
    struct capture run; /* the hook that is running, for the caller to wait on */
};

/* Goes as far as it can now. True once it is over. */
bool chain_advance(struct chain *c, struct hooks *hooks, struct context *context);
void chain_free(struct chain *c);
