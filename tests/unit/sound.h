/* sound.h: what property tests and fuzz targets alike demand of any output. */
#pragma once

#include "check.h"

#include "base/mem.h"
#include "text/text.h"
#include "json/raw.h"

static inline bool is_utf8(struct span text) {
    return utf8_valid_length(text) == text.len;
}

/* Whether text is JSON that needs no mending. */
static inline bool is_clean(struct span text) {
    auto_buf struct buf mended = { 0 };
    return check_json(&text, &mended, &(struct error){ 0 }) == 0 && mended.len == 0;
}

static inline bool are_records(struct span lines) {
    for (struct span rest = lines, line; span_split(&rest, '\n', &line);)
        if (!is_clean(line) || raw_kind(raw_get(line, "type")) != RAW_STRING)
            return false;
    return lines.len == 0 || span_ends(lines, "\n");
}

/* Whether text is UTF-8 with no control character but LF and tab. */
static inline bool is_plain(struct span text) {
    for (uint32_t code = 0; text.len;) {
        size_t size = utf8_decode(text, &code);
        if (!size || (code < ' ' && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0))
            return false;
        text = span_skip(text, size);
    }
    return true;
}

/* Takes up to most bytes as a copy of exactly that size, so that ASan sees a read past it or after
 * it. The caller owns the result, which is what *piece points to. */
static inline char *next_cut(struct span *rest, size_t most, struct span *piece) {
    size_t size = span_head(*rest, 1 + random_below(most)).len;
    char *copy = memcpy(mem_resize(NULL, size, 1), rest->ptr, size);
    *piece = (struct span){ copy, size };
    *rest = span_skip(*rest, size);
    return copy;
}
