/* endings.h: the ends of jobs and of terminals' commands, which the model is told with its next
 * result so that it need not poll. */
#pragma once

#include "link/link.h"

/* Starts as { 0 }. */
struct endings {
    struct buf untold; /* the owner may add to it */
    struct watched *all;
    size_t count;
};

/* Watches what a result's raw details say was left running. */
void endings_watch(struct endings *e, struct span details, struct span input);
/* Moves to out all that is yet to be told, which is not masked. It never waits. */
void endings_take(struct endings *e, struct buf *out);
/* e can be used again. */
void endings_free(struct endings *e);
