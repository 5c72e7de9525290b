/* syntax.h: whether a change has broken a file's syntax, as the language's own checker says. */
#pragma once

#include "call/tool.h"

/* Appends a report if after does not parse, and before, which is absent for a new file, had no such
 * fault. A checker that is missing, broken or slow gives none. */
void syntax_check(const struct call *call, const char *path, struct span before, struct span after,
                  struct buf *out);
