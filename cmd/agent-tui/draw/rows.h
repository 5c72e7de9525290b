/* rows.h: what components render to. A row is styled text with no newline, no wider than was asked
 * for, that starts in the default style. */
#pragma once

#include "draw/text.h"

/* Starts as { 0 }. Append to text, then call rows_end(). */
struct rows {
    struct buf text;
    size_t *ends;
    size_t count, room;
};

void rows_end(struct rows *r);
void rows_add(struct rows *r, struct span styled);
/* Lent until r changes. Empty past the end. */
struct span rows_at(const struct rows *r, size_t index);
/* Appends up to count rows of from, starting with first, each after prefix. */
void rows_copy(struct rows *r, const char *prefix, const struct rows *from, size_t first,
               size_t count);
/* Appends the last count rows of from, or earlier ones if that would leave the cursor out. */
void rows_copy_last(struct rows *r, const struct rows *from, size_t count);
/* Keeps only the first count. */
void rows_cut(struct rows *r, size_t count);
void rows_free(struct rows *r);
#define auto_rows __attribute__((cleanup(rows_free)))

static inline void rows_append(struct rows *r, const struct rows *more) {
    rows_copy(r, "", more, 0, more->count);
}

/* One row, cut short if need be. */
__attribute__((format(printf, 3, 4))) void rows_printf(struct rows *r, int width,
                                                       const char *format, ...);
/* One row with right at its far end. If both do not fit, left gives way down to half the row. */
void rows_spread(struct rows *r, int width, struct span left, struct span right);

/* How text is folded. The prefixes are styled, and the style that one ends in is the text's. */
struct fold {
    int width;
    const char *first, *rest; /* a NULL rest repeats first */
    bool anywhere;            /* at the edge and not between words, so that every space shows */
    bool clip;                /* one row for each line */
    bool joins;               /* a row whose line goes on ends in JOINED */
};

/* Appends styled text, which may hold newlines and tabs. Empty text gives one row. */
void rows_fold(struct rows *r, struct span styled, struct fold fold);
