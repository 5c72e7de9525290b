/* stream.h: the state, as the page gets it: once, or at each change. */
#pragma once

#include "server/server.h"

int stream_start(struct server *server, struct error *err);
void stream_once(struct http_call *c);
void stream_follow(struct http_call *c);
