/* websocket.h: where the events of libwebsockets go. Private to this folder, and apart from
 * server.h because its header and http-parser's cannot be included together. */
#pragma once

#include "http/library.h"
#include "http/server.h"

/* NULL if it carries none. */
struct http_call *websocket_call(struct http *h, struct lws *wsi);
int websocket_serve(struct http_call *c, enum lws_callback_reasons reason, void *in, size_t len);
