/* flood.h: takes a flood out of a pipe at the least cost to its writer. A read() holds the pipe's
 * lock while it copies and frees the pages, so the two take turns. Here the pages first move to a
 * pipe of our own, from which they are read or dropped while the writer goes on. */
#pragma once

#include <stddef.h>

/* Starts as FLOOD_UNOPENED, and opens when it is first filled. */
struct flood {
    int out; /* read what it holds from this */
    int in, null;
};
#define FLOOD_UNOPENED                                                                             \
    { -1, -1, -1 }

/* Moves what waits in the pipe source into our own, which must be empty, and returns how much
 * that was. After 0, read source as usual. */
size_t flood_fill(struct flood *s, int source);
/* Drops up to count bytes unread. Returns how many. */
size_t flood_drop(struct flood *s, size_t count);
void flood_free(struct flood *s);
