/* clip.h: the head and the tail of output of any size, in bounded memory. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/limits.h"

/* What a tool's own output may take of a result, leaving room for remarks. */
#define CLIP_BYTES (48 * KIB)
#define CLIP_LINES 1960

/* Starts as { 0 }, or with only room. */
struct clip {
    struct buf head; /* the first CLIP_BYTES */
    struct buf tail; /* at least the last CLIP_BYTES of what follows, or all of that */
    uint64_t total;
    size_t room; /* for what is rendered, if that is to be less than CLIP_BYTES */
};

void clip_add(struct clip *c, struct span bytes);
/* Counts bytes unseen. The head must be full, and CLIP_BYTES more must follow. */
void clip_skip(struct clip *c, size_t count);
/* Appends the output as valid UTF-8: all of it if that fits, else its two ends around a line that
 * says how much is missing. Binary output is only described. Returns whether any is left out. */
bool clip_render(const struct clip *c, struct buf *out);
void clip_free(struct clip *c);

#define auto_clip __attribute__((cleanup(clip_free)))

/* The most whole lines from the start within both limits, or else part of the first line. Limits
 * count an invalid byte as the three of U+FFFD. */
struct span clip_head(struct span text, size_t bytes, size_t lines);
/* Whether a sample from the start of something is better not shown as text. */
bool clip_is_binary(struct span sample);
/* Appends text, with each run of one line as that line and a count below it, where that is clearly
 * shorter. Nothing is dropped by guesswork. */
void clip_repeats(struct buf *out, struct span text);

/* A private file for output that is too long for a result. It lies in the temporary
 * folder, where tools can read it, and a later spill removes it once it is a day old, or many
 * newer ones have come. */

/* Starts as { .fd = -1 }. */
struct spill {
    int fd;
    char *path; /* NULL unless the file was made */
    size_t size;
    bool stopped; /* it is full or cannot be written, so some output is missing */
};

/* The first call makes the file. */
void spill_add(struct spill *s, struct span bytes);
/* The file stays. */
void spill_free(struct spill *s);
