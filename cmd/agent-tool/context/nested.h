/* nested.h: the instructions of folders below the starting one. They are not in the prompt, and
 * come with the first result of a call that names something there. */
#pragma once

#include "context/context.h"

/* Appends those for a call's raw input, but for the ones in *told, which starts as { 0 } and is
 * updated, and those that the model has seen as they are now. Adds a note of each to notes (see
 * files/seen.h), by which a later run knows. Of c, only setup, confine and seen are needed. */
void nested_instructions(struct context *c, struct span input, jv *told, struct buf *notes,
                         struct buf *out);
