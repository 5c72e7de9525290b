/* rope.h: JSON that is being written, with its long values left where they already lie. Most of a
 * request is tool results, so this spares a second copy of the conversation. */
#pragma once

#include "base/buf.h"

struct loan {
    size_t at; /* where in own it belongs */
    struct span text;
};

/* Starts as { 0 }. Write to own as to any buf. */
struct rope {
    struct buf own;
    struct loan *loans;
    size_t loan_count;
};

/* As buf_add() and emit_raw(), but the bytes are borrowed until rope_free(). */
void rope_add(struct rope *r, struct span bytes);
void rope_raw(struct rope *r, const char *key, struct span raw);
/* Fills parts with all that lies between two offsets in own, and returns their number, which is at
 * most one more than twice that of the loans there. They are lent until r changes. */
size_t rope_parts(const struct rope *r, size_t from, size_t to, struct span *parts);
void rope_free(struct rope *r);
