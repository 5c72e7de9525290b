/* socket.h: the Unix socket on which a live session's agent-loop listens. Its path may be longer
 * than the 108 bytes of an address. */
#pragma once

#include "link/link.h"

/* ID.sock in the runtime folder. The caller owns it. */
char *socket_path(const char *session_id);
/* ERR_NOT_FOUND if the session is not live. */
struct link *socket_connect(const char *session_id, struct error *err);
struct link *socket_connect_path(const char *path, struct error *err);
/* A listening descriptor, which the caller owns, as it does the file. It replaces a socket that
 * nobody listens on; one that is live is ERR_BUSY. */
int socket_listen(const char *session_id, struct error *err);
/* The next client. NULL if there is none, or if it is another user's. */
struct link *socket_accept(int listener);
