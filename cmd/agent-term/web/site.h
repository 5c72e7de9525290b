/* site.h: the two TCP ports, which are open while `agent-term serve` is connected. */
#pragma once

#include "service/request.h"

#define SITE_LOG_LEVELS "error", "warn", "info", "debug"

extern const struct operation op_serve;
void site_close(struct service *s);

/* rest.c */
extern const struct http_route rest_routes[];
void rest_describe(struct buf *body, int status, const char *message);

/* page.c */
extern const struct http_route page_routes[];

/* live.c: the WebSocket. */
void live_open(struct http_call *call);
void live_close_all(void);
