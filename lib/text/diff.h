/* diff.h: unified diffs, by lines of bytes. */
#pragma once

#include "base/buf.h"

struct diff_count {
    size_t removed, added;
};

/* Appends what turns before, which is absent for a new file, into after: nothing if they are the
 * same. Past about limit bytes it is cut short, and says so; the counts stay whole. */
struct diff_count diff_unified(const char *name, struct span before, struct span after,
                               size_t limit, struct buf *out);
