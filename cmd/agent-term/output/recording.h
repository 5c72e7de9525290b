/* recording.h: a terminal's latest output, as the bytes that came, in numbered lines. Line numbers
 * and byte offsets count from the terminal's start, and do not depend on how output was chunked. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/limits.h"
#include "output/emulator.h"

#define RECORDING_LINE_BYTES (64 * KIB) /* a longer line goes on under the next number */
#define RECORDING_BYTES (4 * MIB)
#define RECORDING_SCREEN_LINES 2000 /* kept, whatever the limit, to draw the screen from */

/* Starts as { .limit = lines }. */
struct recording {
    int64_t limit;
    int64_t lines; /* how many have ended, which is the number of the unfinished one */
    int64_t bytes;
    int64_t oldest; /* the first line that is held */
    struct buf data;
    struct buf ends; /* the offset after each of the latest lines, as int64_t */
};

void recording_add(struct recording *h, struct span bytes);
/* Forgets what is past the limits. */
void recording_trim(struct recording *h);
void recording_free(struct recording *h);

/* The first line that can be read, and one past the last, which may be unfinished. */
int64_t recording_first(const struct recording *h);
int64_t recording_end(const struct recording *h);
/* Where a line starts: the nearest end of what is held if it is not. */
int64_t recording_offset(const struct recording *h, int64_t line);
/* The held line that has the byte at offset, or the nearest. */
int64_t recording_line_at(const struct recording *h, int64_t offset);
/* What is held between two offsets, lent until h changes. */
struct span recording_slice(const struct recording *h, int64_t from, int64_t to);

/* The part of a recording that a read asks for. */

enum read_mode { READ_FULL, READ_HEAD, READ_TAIL, READ_HEAD_TAIL, READ_SCREEN };

struct query {
    enum read_mode mode; /* READ_SCREEN is not for this module */
    int64_t since;       /* -1 if it was not given */
    int64_t max_lines, head_lines, tail_lines;
    bool clean;
    struct size size; /* with full_screen, for clean */
    bool full_screen;
};

/* Starts as { 0 }. The caller frees text. */
struct excerpt {
    struct buf text; /* lines, each with its LF */
    int64_t next;    /* stays on an unfinished line, which the next read gives again */
    int64_t shown, omitted;
    bool truncated, has_more;
};

void excerpt_take(struct excerpt *e, const struct recording *h, const struct query *q);
