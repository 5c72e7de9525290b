/* errand.h: a request whose answer takes time is worked out by a copy of this process, so that no
 * stream waits for it. */
#pragma once

#include "server/server.h"

/* Appends the answer's JSON. id is the route's, or NULL. It may block, and whatever it changes in
 * memory is lost. */
typedef int errand_work(struct server *s, const char *id, struct buf *out, struct error *err);

/* Ends the call, in time. */
void errand_start(struct http_call *c, errand_work *work);
