/* patch.h: reads unified diffs, as git and diff -u write them, and numbers their lines. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

struct patch_line {
    enum { PATCH_HUNK, PATCH_REMARK, PATCH_SAME, PATCH_ADDED, PATCH_REMOVED } kind;
    int64_t old_number, new_number; /* 0 on a side that lacks the line */
    struct span text;               /* lent from the diff, without its sign */
};

struct patch_file {
    struct buf preface; /* what came before it and is no part of a diff, such as a commit message */
    char *path;         /* the new one, if any. NULL in a last entry that has only a preface */
    struct buf remarks; /* such as "new file" */
    struct patch_line *lines;
    size_t count, added, removed;
};

/* Starts as { 0 }. */
struct patch {
    struct patch_file *files;
    size_t count;
};

/* Any text will do: what is not a diff gives no files. */
void patch_parse(struct span text, struct patch *out);
void patch_free(struct patch *p);

#define auto_patch __attribute__((cleanup(patch_free)))
