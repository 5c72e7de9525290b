/* client.h: the way to agent-term's service, over the socket that agent-term(1) describes. */
#pragma once

#include "link/link.h"

/* With a session's id, the userId of its model's terminals. */
#define TERM_SESSION_USER "session:"

#define TERM_SOCKET "agent-term" /* its name, for link/socket.h */

enum { TERM_MOST_COLS = 1000, TERM_MOST_ROWS = 500 };

/* Held while connecting, and by the service as it decides to leave. The caller owns the descriptor,
 * and closing it unlocks. */
int term_lock(struct error *err);

/* With no service running it starts one or, unless start is set, fails with ERR_NOT_FOUND. shell is
 * NULL, or the two descriptors that an adopt record needs, borrowed. The caller owns the result. */
struct link *term_connect(bool start, const int shell[2], struct error *err);
/* Sends the request that is in l->out, and waits for the reply's data, which is lent until the next
 * call on l. It is ERR_CANCELLED once cancel_fd, which may be -1, is readable. */
int term_await(struct link *l, int cancel_fd, struct span *data, struct error *err);
