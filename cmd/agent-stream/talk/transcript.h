/* transcript.h: a history as one text, for a model to summarise. */
#pragma once

#include "talk/history.h"

/* Appends at most about that many tokens. Tool output is shortened first, then what was said; if
 * that is not enough, the middle goes. A summary that opens the history is spared longest. */
void transcript_write(struct buf *out, const struct history *h, int64_t tokens);
