/* transport.h: the two ways to a server. On stdio it is our child, unconfined, and its whole
 * process group ends when we do, however that comes about. */
#pragma once

#include "client/entry.h"
#include "client/protocol.h"
#include "config/setup.h"
#include "link/link.h"

struct child;

/* Fails with ERR_POLICY if the command names a file that tools can write, and that has changed. */
int child_check_pins(const struct entry *e, const struct setup *setup, struct error *err);
/* The caller owns the result. */
struct child *child_start(const struct entry *e, const struct setup *setup, struct error *err);
/* Sends a line that gets no answer. */
void child_send(struct child *c, struct span line);
/* Sends a request and waits for its answer. After ERR_STAGE the child is dead, and must be freed.
 */
int child_ask(struct child *c, struct span line, struct exchange *x, struct error *err);

/* For a poll loop. child_serve() hands x what has come, and fails as child_ask() does. */
void child_watch(struct child *c, struct waits *w);
int child_serve(struct child *c, struct exchange *x, struct error *err);

/* Ends its input, which asks it to leave. */
void child_dismiss(struct child *c);
/* Gives it until then to leave, then sends SIGTERM and soon SIGKILL. Accepts NULL. */
void child_free(struct child *c, int64_t deadline);

/* The streamable HTTP transport, with the sessions of the older revisions. */

struct remote;

/* Borrows both for as long as the result lives, which the caller owns. */
struct remote *remote_new(const char *name, const struct entry *e);
/* Sends a line that gets no answer, with more headers, and waits briefly for it to be taken. */
void remote_send(struct remote *r, struct span line, struct span headers);
/* Sends a request and waits for its answer. ERR_NOT_FOUND says that the session has expired and the
 * request was not served; ERR_PROVIDER, that it was refused without an answer. */
int remote_ask(struct remote *r, struct span line, struct span headers, struct exchange *x,
               struct error *err);
/* Ends the session, if there is one. Accepts NULL. */
void remote_free(struct remote *r, struct span headers);
