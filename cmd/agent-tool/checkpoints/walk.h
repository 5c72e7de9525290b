/* walk.h: lists the workspace, which is the current folder, by stat() alone. */
#pragma once

#include "checkpoints/manifest.h"

enum { WALK_MOST_ENTRIES = 200000, WALK_OURS = 3 };

/* All of it is borrowed. */
struct walk_spec {
    const struct manifest *known; /* from an earlier walk, or empty */
    bool same_rules;   /* what that covers or ignores stays so, whatever the ignore rules say now */
    char *const *ours; /* WALK_OURS folders of the agent's own, which are left out */
};

/* Fills out, which is empty. A file has the id that known gives its path, and is racy unless that
 * id can be relied on. */
int walk_workspace(struct walk_spec spec, struct manifest *out, struct error *err);
