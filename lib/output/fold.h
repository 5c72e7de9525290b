/* fold.h: a command's output without what it only repeats. Nothing is dropped by guesswork. */
#pragma once

#include "base/buf.h"

/* Appends text, with each run of one line as that line and a count below it, where that is clearly
 * shorter. */
void fold_repeats(struct buf *out, struct span text);
