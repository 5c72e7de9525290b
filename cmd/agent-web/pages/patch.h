/* patch.h: a unified diff, sorted into the files that it changes. */
#pragma once

#include "text/patch.h"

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
