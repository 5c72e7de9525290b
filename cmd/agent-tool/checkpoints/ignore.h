/* ignore.h: the rules of gitignore(5), read as text, so that no repository's config has a say. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* Starts as { 0 }. The rules of the folders that a walk is in, the outermost first. */
struct ignore {
    struct ignore_rule *rules;
    size_t count;
};

/* Adds the rules in text, which apply below a folder. base is the length of that folder's path, its
 * last slash included, in the paths that will be asked about. */
void ignore_add(struct ignore *g, size_t base, struct span text);
/* Forgets all but the first count rules. */
void ignore_cut(struct ignore *g, size_t count);
bool ignore_matches(const struct ignore *g, const char *path, bool is_folder);
void ignore_free(struct ignore *g);
