/* rewind.h: composes the one record that undoes or redoes turns. It is one line so that it is
 * stored whole or not at all, and it tells a reader that holds only the live context what to do. */
#pragma once

#include "store/stored.h"

/* To just before that user record, from 1, or to the very end with one more than there are.
 * If before is 0, back by so many turns; a negative number goes forward. */
struct rewind {
    int64_t before, back;
};

/* Appends the record for the session in text, or nothing if it stands there already. */
int rewind_emit(struct buf *out, struct span text, struct rewind to, struct error *err);
