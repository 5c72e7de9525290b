/* slash.h: the user's /mcp command, which becomes a server's prompt or brings in a resource. */
#pragma once

#include "client/pool.h"
#include "record/record.h"

void slash_announce(struct buf *out);
/* Appends the expanded record that answers an expand. */
void slash_expand(struct pool *p, struct record expand, const struct waiter *w, struct buf *out);
