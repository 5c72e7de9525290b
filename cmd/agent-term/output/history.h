/* history.h: a terminal's latest output, as the bytes that came, in numbered lines. Line numbers
 * and byte offsets count from the terminal's start, and do not depend on how output was chunked. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/limits.h"

#define HISTORY_LINE_BYTES (64 * KIB) /* a longer line goes on under the next number */
#define HISTORY_BYTES (4 * MIB)
#define HISTORY_SCREEN_LINES 2000 /* kept, whatever the limit, to draw the screen from */

/* Starts as { .limit = lines }. */
struct history {
    int64_t limit;
    int64_t lines; /* how many have ended, which is the number of the unfinished one */
    int64_t bytes;
    int64_t oldest; /* the first line that is held */
    struct buf data;
    struct buf ends; /* the offset after each of the latest lines, as int64_t */
};

void history_add(struct history *h, struct span bytes);
/* Forgets what is past the limits. */
void history_trim(struct history *h);
void history_free(struct history *h);

/* The first line that can be read, and one past the last, which may be unfinished. */
int64_t history_first(const struct history *h);
int64_t history_end(const struct history *h);
/* Where a line starts: the nearest end of what is held if it is not. */
int64_t history_offset(const struct history *h, int64_t line);
/* The held line that has the byte at offset, or the nearest. */
int64_t history_line_at(const struct history *h, int64_t offset);
/* What is held between two offsets, lent until h changes. */
struct span history_slice(const struct history *h, int64_t from, int64_t to);
