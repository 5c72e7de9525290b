/* check.h: the door through which foreign JSON text passes before raw.h reads it. */
#pragma once

#include "base/error.h"

/* Fails unless *text is one JSON value within the nesting limit. On success *text is trimmed and
 * fit to go in a record: one line of valid UTF-8, with no lone surrogate and no bare U+2028 or
 * U+2029. If that took mending, *text now points into scratch, whose contents are replaced. */
int check_json(struct span *text, struct buf *scratch, struct error *err);
/* The same for a value that is to be put inside so many levels of a record, which count too. */
int check_json_within(int levels, struct span *text, struct buf *scratch, struct error *err);

/* The string that text starts with, quotes and all; or nothing, unless it is valid as it is. */
struct span check_clean_string(struct span text);

/* Only the mending, for text whose grammar is known to be right. Appends to out. */
void check_mend(struct buf *out, struct span text);
