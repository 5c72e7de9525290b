/* moved.h: what looks new may be something that was never stored, under another name: from an
 * ignored folder, say, or from outside. Taking it away would leave nothing of it. */
#pragma once

#include "checkpoints/manifest.h"

/* When the file was made, in nanoseconds; INT64_MAX if its file system does not say. */
int64_t moved_birth(const char *path);

/* Gives GAP_MOVED to such entries of after, which describes the current folder, and to the work
 * tree of a repository that has moved, so that it is not parted from its .git. */
void moved_mark(const struct manifest *before, const struct manifest *after, int64_t began_ns);
