/* The life of a call, whatever carries it. */
#include "base/mem.h"
#include "http/websocket.h"

void call_handle(struct http_call *c) {
    c->state = CALL_HANDLED;
    c->route->handle(c);
}

void http_keep(struct http_call *c, const struct http_events *events, void *context) {
    c->events = events;
    c->context = context;
}

static void abandon(struct http_call *c) {
    c->http->leaving -= c->state == CALL_ENDED;
    c->state = CALL_DROPPED;
    reply_free(c);
}

void call_drop(struct http_call *c) {
    if (c->state == CALL_DROPPED)
        return;
    abandon(c);
    if (c->connection)
        connection_drop(c->connection);
    else
        lws.set_timeout(c->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
}

void call_closed(struct http_call *c) {
    const struct http_events *events = take_mem(&c->events);
    abandon(c);
    if (events && events->closed)
        events->closed(c->context);
}

void call_free(struct http_call *c) {
    call_closed(c);
    request_free(c);
    free(c);
}
