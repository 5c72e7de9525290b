/* config.h: reads git's config format. The broker has to judge a file while git waits to install
 * it, so it cannot have git read it. Includes are not followed. */
#pragma once

#include "json/json.h"

/* An object from each key, spelled as `git config --list` does, to the array of its values. A key
 * with no "=" has the value "true". Invalid if git would reject the text. The caller owns it. */
jv git_config_parse(struct span text);
/* The same for a file: empty if it is missing, and invalid unless it is a readable regular file. */
jv git_config_read(const char *path);
