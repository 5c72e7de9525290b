/* patch.h: reads unified diffs, as git and diff -u write them, and numbers their lines. Any text
 * will do. The lines that a hunk still owes tell its "--- x" from a file's heading.
 *
 *     for (struct patch_reader r = { diff }; patch_next(&r);) use(r.line); */
#pragma once

#include "base/buf.h"

struct patch_line {
    enum {
        PATCH_OTHER,  /* outside any hunk: a file's heading, or no part of a diff */
        PATCH_HUNK,   /* the heading of one */
        PATCH_REMARK, /* such as "\ No newline at end of file" */
        PATCH_SAME,
        PATCH_ADDED,
        PATCH_REMOVED,
    } kind;
    int64_t old_number, new_number; /* 0 on a side that lacks the line */
    struct span text;               /* lent from the diff, without its sign */
    struct span whole;              /* with it */
};

struct patch_reader {
    struct span rest;
    struct patch_line line;
    int64_t old_at, new_at, old_left, new_left;
    size_t signs; /* columns of them: a merge has one for each parent. 0 outside a hunk */
};

bool patch_next(struct patch_reader *r);

/* The two lines that open a file, as our own diffs write them. The names are lent from the diff,
 * and lack "a/" and "b/". */
struct patch_heading {
    struct span old, new; /* missing on a side that lacks the file */
    struct span name;     /* the new one, if there is one */
};

/* Whether the reader is at the first of them. */
bool patch_at_heading(const struct patch_reader *r);
/* Reads on to the second. */
struct patch_heading patch_read_heading(struct patch_reader *r);
