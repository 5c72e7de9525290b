/* walk.h: lists the workspace, which is the current folder, by stat() alone. */
#pragma once

#include "checkpoints/manifest.h"

enum { WALK_MOST_ENTRIES = 200000 };

/* Fills out, which is empty. A file has the id that known gives its path, and is racy unless that
 * id can be relied on. With same_rules, what known covers or ignores stays so, whatever has
 * happened to the ignore rules. */
int walk_workspace(const struct manifest *known, bool same_rules, struct manifest *out,
                   struct error *err);
