/* preload.h: stat() is most of what a large tree's checkpoint costs, so every core takes a share.
 */
#pragma once

#include "checkpoints/manifest.h"

/* For each of known's entries, what is at its path now; the mode is 0 for a folder, and wherever
 * that was not found out. NULL if threads would not pay. The caller owns the array. */
struct entry *preload_stat(const struct manifest *known);
