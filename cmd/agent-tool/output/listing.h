/* listing.h: the lines that grep, find and ls give, of which the model gets only so many. */
#pragma once

#include "tool.h"

/* Starts as { call, most }. */
struct listing {
    struct call *call;
    size_t most;
    size_t shown, total;
    struct buf text;
};

/* Adds a line made of both parts. */
void listing_add(struct listing *l, struct span first, struct span second);
/* Prints it, with advice if some is left out or with none if it is empty, and frees it. */
int listing_end(struct listing *l, const char *none, const char *advice, struct error *err);
