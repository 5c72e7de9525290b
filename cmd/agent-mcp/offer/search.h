/* search.h: the two tools that stand for all of the servers' in the prompt, and the first's work.
 */
#pragma once

#include "client/pool.h"

#define SEARCH_TOOL "mcp_search"

/* Appends both tool records. They depend on the settings alone, so the prompt stays cached. */
void search_announce(struct buf *out, const struct pool *p);
/* Appends what the model is told for a raw input. */
int search_run(struct pool *p, struct span input, const struct waiter *w, struct buf *out,
               struct error *err);
/* Appends the start of a raw tool's description, within one line. */
void search_summary(struct buf *out, struct span tool);
