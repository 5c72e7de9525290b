/* saved.h: text as editors save it, turned into the one form that our parsers read. */
#pragma once

#include "base/error.h"

/* Appends bytes as UTF-8 with LF line ends and no byte-order mark. They must be UTF-8, or UTF-16
 * with its mark; otherwise the error names the first line that is not. */
int saved_decode(struct span bytes, struct buf *out, struct error *err);
/* For prose, where a wrong letter costs less than the loss of it all: rewrites the bytes that are
 * not UTF-8, taking them for Windows-1252. Returns the first line that had one, or 0. */
size_t saved_modernize(struct buf *bytes);
/* For a file that is to be written back: the same with its line ends left as they are, and the
 * reverse, which appends text with the mark and the encoding that original has. */
int saved_to_utf8(struct span bytes, struct buf *out, struct error *err);
int saved_encode_like(struct span original, struct span text, struct buf *out, struct error *err);
/* Whether bytes start with a mark of UTF-16. */
bool saved_is_utf16(struct span bytes);
