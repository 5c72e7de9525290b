/* encoding.h: files are bytes to the tools, but for UTF-16, in which no text would match. */
#pragma once

#include "base/buf.h"

static inline bool encoding_is_utf16(struct span start) {
    return span_starts(start, "\xff\xfe") || span_starts(start, "\xfe\xff");
}
