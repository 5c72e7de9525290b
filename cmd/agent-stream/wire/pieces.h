/* pieces.h: JSON that is being written, with its long values left where they already lie. Most of a
 * request is tool results, so this spares a second copy of the conversation. */
#pragma once

#include "base/buf.h"

struct borrowed {
    size_t at; /* where in own it belongs */
    struct span text;
};

/* Starts as { 0 }. Write to own as to any buf. */
struct pieces {
    struct buf own;
    struct borrowed *borrowed;
    size_t borrowed_count;
};

/* As buf_add() and emit_raw(), but the bytes are borrowed until pieces_free(). */
void pieces_add(struct pieces *r, struct span bytes);
void pieces_raw(struct pieces *r, const char *key, struct span raw);
/* Fills parts with all that lies between two offsets in own, and returns their number, which is at
 * most one more than twice that of the borrowed pieces there. They are lent until r changes. */
size_t pieces_parts(const struct pieces *r, size_t from, size_t to, struct span *parts);
void pieces_free(struct pieces *r);
