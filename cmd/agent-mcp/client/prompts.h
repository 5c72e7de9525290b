/* prompts.h: a server's prompts. Messages do not name the server: callers add that. */
#pragma once

#include "client/server.h"

/* Appends a line for each: its name and arguments, a tab, and its description. */
int prompts_list(struct server *s, const struct waiter *w, struct buf *table, struct error *err);
/* Appends a prompt's messages as the raw result of a tool. words is an array of strings, each
 * NAME=VALUE or else the value of the next argument; the last argument takes all that are left. */
int prompts_get(struct server *s, const char *name, jv words, const struct waiter *w,
                struct buf *result, struct error *err);
