/* tape.h: one end of a stream of records that outlasts its connections. Each WebSocket message is a
 * header line, {"type":"tape","count":N}, and then whole lines. N is the bytes of lines that its
 * sender has taken so far, and lines are kept until the other end has counted them. No I/O. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Starts as { 0 }. */
struct tape {
    struct buf lines; /* append to it */
    int64_t forgotten;
    size_t confirmed, sent; /* of lines */
    int64_t taken, told;
};

/* Appends a message, unless no line waits and it is not forced. extra is NULL, or more members for
 * the header. */
bool tape_next(struct tape *t, bool forced, const char *extra, struct buf *message);
/* Takes a message, and lends its parts. */
int tape_take(struct tape *t, struct span message, struct span *header, struct span *lines,
              struct error *err);
/* On a new connection: the other end has taken count bytes, and the rest is to be sent again.
 * False if that cannot be. */
bool tape_resume(struct tape *t, int64_t count);
/* The bytes that the other end has yet to count. */
size_t tape_held(const struct tape *t);
void tape_free(struct tape *t);
