/* diff.h: a unified diff as coloured, numbered rows. */
#pragma once

#include "draw/rows.h"

struct diff_size {
    size_t added, removed;
};

struct diff_size diff_measure(struct span diff);
/* Appends the first `most` lines, and returns how many more there are. With names, each file gets a
 * heading, and whatever is not part of a hunk is shown too. */
size_t diff_render(struct span diff, int width, bool names, size_t most, struct rows *out);
