/* remote.h: the streamable HTTP transport, with the sessions of the older revisions. */
#pragma once

#include "client/entry.h"
#include "client/exchange.h"

struct remote;

/* Borrows e for as long as the result lives, which the caller owns. */
struct remote *remote_new(const struct entry *e);
/* Sends a line that gets no answer, with more headers, and waits briefly for it to be taken. */
void remote_send(struct remote *r, struct span line, struct span headers);
/* Sends a request and waits for its answer. ERR_NOT_FOUND says that the session has expired and the
 * request was not served; ERR_PROVIDER, that it was refused without an answer. */
int remote_ask(struct remote *r, struct span line, struct span headers, struct exchange *x,
               struct error *err);
/* Ends the session, if there is one. Accepts NULL. */
void remote_free(struct remote *r, struct span headers);
