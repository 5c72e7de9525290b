/* apply_patch.h: reads the patches that GPT models write, between "*** Begin Patch" and
 * "*** End Patch". They have no line numbers: a chunk is found by its text. */
#pragma once

#include "base/error.h"

#define APPLY_PATCH_BEGIN "*** Begin Patch"
#define APPLY_PATCH_END "*** End Patch"

/* Starts as { text }. All spans are lent from that. */
struct apply_patch {
    struct span rest;

    /* The step that was read last. A file's move comes after its chunks. */
    enum { PATCH_NONE, PATCH_ADD, PATCH_DELETE, PATCH_CHUNK, PATCH_MOVE } step;
    struct span path, destination;
    struct span anchors; /* a chunk's @@ lines */
    struct span lines;   /* each led by a space, - or +, or empty; of a chunk or an added file */
    bool first;          /* it is the first chunk of its file */
    bool at_end;         /* it is to match at the end of its file */
};

/* 1 for a step, 0 at the end, or -1. */
int apply_patch_next(struct apply_patch *p, struct error *err);
/* Takes a line from *lines, and returns its sign: 0 once there are none. */
char apply_patch_line(struct span *lines, struct span *text);
/* Appends those of the step's lines whose sign is in signs, each with its LF. */
void apply_patch_side(const struct apply_patch *p, const char *signs, struct buf *out);
/* Appends patch with folder before each relative path. */
void apply_patch_within(struct span patch, struct span folder, struct buf *out);
