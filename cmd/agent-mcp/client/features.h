/* features.h: a server's resources, prompts and tools. Resources are two more of its tools, so that
 * they cost no room in the prompt and rules hold for them. Callers add the server's name to errors.
 */
#pragma once

#include "client/server.h"

int resources_read(struct server *s, const char *uri, const struct waiter *w, struct buf *result,
                   struct error *err);

/* Appends a line for each: its name and arguments, a tab, and its description. */
int prompts_list(struct server *s, const struct waiter *w, struct buf *table, struct error *err);
/* Appends a prompt's messages as the raw result of a tool. words is an array of strings, each
 * NAME=VALUE or else the value of the next argument; the last argument takes all that are left. */
int prompts_get(struct server *s, const char *name, jv words, const struct waiter *w,
                struct buf *result, struct error *err);

/* Fills s->tools afresh. A tool that the specification tells us to reject is left out, and a line
 * on it goes to remarks, if that is given. */
int tools_list(struct server *s, const struct waiter *w, struct buf *remarks, struct error *err);
/* The raw tool of exactly that name, lent until the next listing. */
int tools_find(struct server *s, const char *name, const struct waiter *w, struct span *out,
               struct error *err);
/* Whether the model may use a raw tool: a read-only run has only those that change nothing. */
bool tools_is_allowed(const struct server *s, struct span tool);
/* Appends the raw result. arguments is a raw object. The call is never made twice, unless the
 * server has said that it did not serve it. */
int tools_call(struct server *s, const char *name, struct span arguments, const struct waiter *w,
               struct buf *result, struct error *err);
