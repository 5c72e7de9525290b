/* snapshot.h: a manifest of the workspace, which is the current folder, with its files stored. */
#pragma once

#include "base/limits.h"
#include "checkpoints/objects.h"
#include "checkpoints/walk.h"

#define SNAPSHOT_FILE_MIB 16
#define SNAPSHOT_MOST_BYTES (256 * MIB)

/* Reads only the files that differ from what is known, up to room bytes of them, the smallest
 * first. On failure out means nothing, and must not be saved. */
int snapshot_take(struct objects *o, struct walk_spec spec, uint64_t room, struct manifest *out,
                  struct error *err);

/* Replaces *out with the bytes of the file or link that e describes. False if it cannot be read, or
 * is no longer of that kind. It stops a byte past e's size. */
bool snapshot_read(const char *path, const struct entry *e, struct buf *out);
