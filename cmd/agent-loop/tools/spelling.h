/* spelling.h: other agents' names for the loop's own tools and their parameters. They become ours
 * before any hook sees the call, as record/call.h does for the tool stage's. */
#pragma once

#include "base/buf.h"

/* "todo" or "spawn_agent", however it was spelled; NULL for any other tool. */
const char *spelling_own_tool(struct span name);
/* Appends the raw input of a call of that tool as the member "input". */
void spelling_emit_input(struct buf *out, const char *tool, struct span input);
/* Whether word is among names, which are in lower case, without '_' or '-', and parted by spaces.
 */
bool spelling_among(struct span word, const char *names);
