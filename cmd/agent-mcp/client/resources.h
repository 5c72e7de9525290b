/* resources.h: a server's resources, as two more of its tools. So they cost no room in the prompt,
 * and hooks and rules hold for them. */
#pragma once

#include "client/server.h"

/* The raw tools, one a line: the one that lists, and the one that reads. */
extern const char resources_tools[];

/* These append a raw result, as a tool's. */
int resources_list(struct server *s, const struct waiter *w, struct buf *result, struct error *err);
int resources_read(struct server *s, const char *uri, const struct waiter *w, struct buf *result,
                   struct error *err);
