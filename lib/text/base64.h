/* base64.h: bytes as text, for images in records. */
#pragma once

#include "base/buf.h"

/* Appends the standard alphabet, with padding and no line breaks. */
void base64_encode(struct buf *out, struct span bytes);
