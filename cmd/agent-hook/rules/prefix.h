/* prefix.h: the opening words of a command, such as "npm test", which the user may allow for good.
 * Only a line that is one plain command has any: nothing chained, expanded or written to a file. */
#pragma once

#include "json/json.h"

/* An array of the line's prefixes, the shortest first, which the caller owns. The last is the one
 * to offer. None is so short that it would let any program run, as "python" or "npm run" would. */
jv prefixes_of(const char *line);
