/* recording.h: a terminal's latest output, as the bytes that came, in numbered lines. Line numbers
 * and byte offsets count from the terminal's start, and do not depend on how output was chunked. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/limits.h"
#include "output/grid.h"

#define RECORDING_LINE_BYTES (64 * KIB) /* a longer line goes on under the next number */
#define RECORDING_BYTES (4 * MIB)

/* What drawing needs to know from an offset on, and cannot tell from the bytes there. */
struct shape {
    int64_t offset;
    struct size size;
    bool editing; /* as for emulator_resize() */
    bool full_screen;
};

/* Starts as { .limit = lines }, and with a first recording_reshape(). */
struct recording {
    int64_t limit;
    int64_t lines; /* how many have ended, which is the number of the unfinished one */
    int64_t bytes;
    int64_t oldest; /* the first line that is held */
    struct buf data;
    struct buf ends;   /* the offset after each of the latest lines, as int64_t */
    struct buf shapes; /* as struct shape */
};

void recording_add(struct recording *h, struct span bytes);
void recording_reshape(struct recording *h, struct shape change);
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

/* The shape that holds at an offset, and up to *end those that follow; lent until h changes. */
const struct shape *recording_shapes(const struct recording *h, int64_t offset,
                                     const struct shape **end);
