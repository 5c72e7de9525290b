/* recall.h: the recall tool, which is the way back to what a clearing or a compaction took. */
#pragma once

#include "core/held.h"
#include "json/json.h"

extern const char *const recall_tool; /* its tool record */

/* cleared holds the messages that have left the context, of which the last reply is that turn.
 * Appends the result's text, and the elements of its list of images. */
int recall_run(const struct held_list *cleared, int64_t last_turn, jv input, struct buf *text,
               struct buf *images, struct error *err);
