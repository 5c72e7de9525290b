/* saved.h: text as editors save it, turned into the one form that our parsers read. */
#pragma once

#include "base/error.h"

/* Appends bytes as UTF-8 with LF line ends and no byte-order mark. They must be UTF-8, or UTF-16
 * with its mark; otherwise the error names the first line that is not. */
int saved_decode(struct span bytes, struct buf *out, struct error *err);
