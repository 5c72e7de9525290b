/* text.h: styled text is UTF-8 with marks in it. A mark names a role, not a colour, so what has
 * been rendered stays good under any theme. Marks are control characters, which foreign text loses
 * on its way in, so it cannot forge one. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* A style mark is STYLE_MARK, and '@' plus each of the role, the attributes and the tint. It lasts
 * until the next. */
enum { STYLE_MARK = 1, STYLE_SIZE = 4, CURSOR_MARK = 2, LAST_MARK = 4 };
enum { ATTR_BOLD = 1, ATTR_ITALIC = 2, ATTR_UNDERLINE = 4, ATTR_STRIKE = 8 };

/* A background. The one that a row ends in goes on to the edge. */
enum tint { TINT_NONE, TINT_BLOCK, TINT_ADDED, TINT_REMOVED, TINT_ADDED_WORD, TINT_REMOVED_WORD };

#define NORMAL "\1@@@"
#define BOLD "\1@A@"
#define MUTED "\1A@@"
#define ASIDE "\1AB@"
#define FAINT "\1B@@"
#define ACCENT "\1C@@"
#define CHOSEN "\1CA@"
#define GOOD "\1D@@"
#define BAD "\1E@@"
#define WARN "\1F@@"
#define CODE "\1G@@"
#define KEYWORD "\1H@@"
#define STRING "\1I@@"
#define NUMBER "\1J@@"
#define CALLED "\1K@@"
#define ADDED "\1L@@"
#define REMOVED "\1M@@"
enum { ROLE_COUNT = 14 };

/* Where the terminal's cursor is to stand. */
#define CURSOR "\2"
/* These two let text be copied from the screen as it was written. The first ends a row whose line
 * goes on in the next; the second is a tab that starts at a tab stop. */
#define JOINED "\3"
#define TAB "\4        "

/* The size of the mark that text starts with, or 0. */
static inline size_t style_mark(struct span text) {
    if (text.len >= STYLE_SIZE && text.ptr[0] == STYLE_MARK)
        return STYLE_SIZE;
    return text.len && text.ptr[0] >= CURSOR_MARK && text.ptr[0] <= LAST_MARK;
}

/* Appends one of the marks above, with more attributes. */
static inline void style_add(struct buf *out, const char *style, unsigned attributes) {
    const char mark[] = { STYLE_MARK, style[1], (char)((unsigned)style[2] | attributes), style[3] };
    buf_add(out, (struct span){ mark, sizeof mark });
}

static inline void style_add_tinted(struct buf *out, const char *style, enum tint tint) {
    const char mark[] = { STYLE_MARK, style[1], style[2], (char)('@' + tint) };
    buf_add(out, (struct span){ mark, sizeof mark });
}

static inline enum tint style_tint(const char *style) {
    return (enum tint)(style[3] - '@');
}

/* Appends styled text, all of it on that tint. */
void text_tint(struct buf *out, struct span styled, enum tint tint);
/* The tint that follows a row. A word's ends with the word, and leaves its line's. */
enum tint text_last_tint(struct span styled);

/* Text as a terminal sees it, in graphemes and cells, and the ways in for foreign text. */

/* The size of the grapheme or mark that text starts with. Its width goes in *cells. */
size_t text_next(struct span text, int *cells);
/* The size of the grapheme that unstyled text ends with. */
size_t text_last(struct span text);
int text_width(struct span styled);
/* How many bytes fit in that many cells. */
size_t text_fit(struct span styled, int cells);
/* The same, but ending after a space if a word would be cut, and never 0 unless styled is empty.
 * That space may hang one cell over. */
size_t text_fit_words(struct span styled, int cells);
void text_repeat(struct buf *out, const char *piece, int count);
/* Appends styled, cut short with an ellipsis if it is too wide. Returns the width appended. */
int text_clip(struct buf *out, struct span styled, int cells);

/* Appends foreign text as one line, without its control sequences. */
void text_line(struct buf *out, struct span text);
/* A raw JSON string as such a line. The caller owns the result. */
__attribute__((returns_nonnull)) char *text_of_raw(struct span raw);
/* Appends foreign text with nothing hidden: what would not show, or would reorder the rest, is
 * spelled out. This is for what the user must be able to judge. */
void text_exact(struct buf *out, struct span text);

struct figure {
    char text[32];
};

/* As "340", "1.2k" or "1.0M". */
struct figure text_count(int64_t count);
/* As "0.4s", "12s" or "3m 05s". */
struct figure text_duration(int64_t ms);

static inline const char *text_plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Stand-ins for terminals that lack our signs. Each is as wide as what it replaces. */

/* Replaces our signs in text and, unless keep_others, all else that is not ASCII: a terminal that
 * does not read UTF-8 would take some of its bytes for controls. */
void ascii_replace(struct buf *text, bool keep_others);
