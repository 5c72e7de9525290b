/* encode.h: bytes spelled for another language: base64, a URL, a shell. */
#pragma once

#include "base/buf.h"

/* Appends the standard alphabet, with padding and no line breaks. */
void base64_encode(struct buf *out, struct span bytes);
/* Appends the bytes, skipping white space and padding. False if anything else is not a digit. */
bool base64_decode(struct buf *out, struct span text);

/* The %XX escapes of a URL. */

/* Appends text with its escapes undone. A bad one, or one of a NUL, stays as it is and gives false.
 */
bool percent_decode(struct buf *out, struct span text);

/* Commands for a user or a model to paste into a shell. */

/* Appends one word, after a space unless line is empty, and quoted if it needs that. */
void shell_add_word(struct buf *line, const char *word);
