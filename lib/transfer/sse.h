/* sse.h: server-sent events, from bytes that may be cut anywhere. Call sse_feed(), then sse_next()
 * until it says no. An event that lies within one feed is never copied. */
#pragma once

#include "base/buf.h"

/* Starts as { 0 }. */
struct sse {
    struct span rest;  /* of the last feed */
    struct span data;  /* of the event under way: in the feed, or all of joined */
    struct buf line;   /* the start of a line whose end has not come */
    struct buf joined; /* data that spans lines or feeds */
    const char *cr;    /* the next CR in the feed, or one just passed; or NULL */
    bool begun, after_cr;
};

/* Borrows bytes until sse_next() returns false. */
void sse_feed(struct sse *s, struct span bytes);
/* The next event's data, lent until the next call. Event names are not kept. */
bool sse_next(struct sse *s, struct span *data);
/* How much of an unfinished event is held. */
size_t sse_held(const struct sse *s);
void sse_free(struct sse *s);
