/* spill.h: a private file for output that is too long for a result. It lies in the temporary
 * folder, where tools can read it, and a later spill removes it once it is a day old, or many
 * newer ones have come. */
#pragma once

#include "base/buf.h"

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
