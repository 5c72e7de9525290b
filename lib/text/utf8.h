/* utf8.h: character boundaries, for code that keeps bytes as they are. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"
#define UTF8_BOM "\xef\xbb\xbf"

/* The size of the character that text starts with, stored in *code; 0 if there is no valid one. */
size_t utf8_decode(struct span text, uint32_t *code);
void utf8_encode(struct buf *out, uint32_t code);
/* How many leading bytes are valid. */
size_t utf8_valid_length(struct span text);
/* At most max bytes from the start or the end, with no character cut in two. */
struct span utf8_head(struct span text, size_t max);
struct span utf8_tail(struct span text, size_t max);
static inline struct span utf8_without_bom(struct span text) {
    return span_starts(text, UTF8_BOM) ? span_skip(text, strlen(UTF8_BOM)) : text;
}
/* Without a last character that the next read may yet complete. */
struct span utf8_complete(struct span text);
