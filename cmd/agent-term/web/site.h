/* site.h: the two TCP ports, which are open while `agent-term serve` is connected. */
#pragma once

#include "service/request.h"

#define SITE_LOG_LEVELS "error", "warn", "info", "debug"

extern const struct site web_site;

/* socket.c: the WebSocket. */
void subscriber_open(struct http_call *call);
void subscriber_close_all(void);
