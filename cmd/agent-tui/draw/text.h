/* text.h: text as a terminal sees it, in graphemes and cells, and the ways in for foreign text. */
#pragma once

#include <stdint.h>

#include "draw/style.h"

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
