/* base64.h: bytes as text, for images in records. */
#pragma once

#include "base/buf.h"

/* Appends the standard alphabet, with padding and no line breaks. */
void base64_encode(struct buf *out, struct span bytes);
/* Appends the bytes, skipping white space and padding. False if anything else is not a digit. */
bool base64_decode(struct buf *out, struct span text);
