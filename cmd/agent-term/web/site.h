/* site.h: the two TCP ports, which are open while `agent-term serve` is connected. */
#pragma once

#include "service/request.h"

#define SITE_LOG_LEVELS "error", "warn", "info", "debug"

extern const struct site web_site;

/* page.c: the page's port. */

/* Opens it, unless it is still held for tabs and has the address that site asks for. */
int page_open(struct service *s, struct http_site site, struct error *err);
/* Closes it, unless a tab waits for `serve` to return. Then it closes after the last such tab. */
void page_close(struct service *s);
/* A tab has left, which it also does to reload. */
void page_expect_tab(struct service *s);

/* socket.c: the WebSocket. */

void subscriber_open(struct http_call *call);
/* When `serve` stops, tabs are told so and hear nothing more. Other subscribers are closed. */
void subscribers_pause(void);
/* Closes those that waited, which makes them connect again. */
void subscribers_resume(void);
bool subscribers_exist(void);
