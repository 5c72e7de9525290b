/* ignore.h: the rules of gitignore(5), read as text, so that no repository's config has a say. */
#pragma once

#include "journal/state.h"

/* Starts as { workspace }, and borrows that. It holds the rules of the folders that lead to the
 * last path, so it is quickest when paths come in order. */
struct ignore {
    const char *workspace;
    struct ignore_rule *rules;
    size_t count;
    struct buf folder; /* the deepest whose rules have been read, with its slash */
    size_t ignored;    /* the length of the ignored folder's path on the way there, or 0 */
    struct trail trail;
};

/* For a path below the workspace: the length of its first part that is ignored, or 0. */
size_t ignore_length(struct ignore *g, const char *path, bool is_folder);
void ignore_free(struct ignore *g);

#define auto_ignore __attribute__((cleanup(ignore_free)))
