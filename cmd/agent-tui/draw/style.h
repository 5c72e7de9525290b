/* style.h: styled text is UTF-8 with marks in it. A mark names a role, not a colour, so what has
 * been rendered stays good under any theme. Marks are control characters, which foreign text loses
 * on its way in (see text.h), so it cannot forge one. */
#pragma once

#include "base/buf.h"

/* A style mark is STYLE_MARK, '@' + the role and '@' + the attributes. It lasts until the next. */
enum { STYLE_MARK = 1, STYLE_SIZE = 3, CURSOR_MARK = 2 };
enum { ATTR_BOLD = 1, ATTR_ITALIC = 2, ATTR_UNDERLINE = 4, ATTR_STRIKE = 8 };

#define NORMAL "\1@@"
#define BOLD "\1@A"
#define MUTED "\1A@"
#define ASIDE "\1AB"
#define FAINT "\1B@"
#define ACCENT "\1C@"
#define CHOSEN "\1CA"
#define GOOD "\1D@"
#define BAD "\1E@"
#define WARN "\1F@"
#define CODE "\1G@"
#define KEYWORD "\1H@"
#define STRING "\1I@"
#define NUMBER "\1J@"
#define CALLED "\1K@"
#define ADDED "\1L@"
#define REMOVED "\1M@"
enum { ROLE_COUNT = 14 };

/* Where the terminal's cursor is to stand. */
#define CURSOR "\2"

/* The size of the mark that text starts with, or 0. */
static inline size_t style_mark(struct span text) {
    if (text.len >= STYLE_SIZE && text.ptr[0] == STYLE_MARK)
        return STYLE_SIZE;
    return text.len && text.ptr[0] == CURSOR_MARK;
}

/* Appends one of the marks above, with more attributes. */
static inline void style_add(struct buf *out, const char *style, unsigned attributes) {
    const char mark[] = { STYLE_MARK, style[1], (char)((unsigned)style[2] | attributes) };
    buf_add(out, (struct span){ mark, sizeof mark });
}
