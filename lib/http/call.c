/* The life of a connection, from its first byte to its last. */
#include <errno.h>

#include "base/limits.h"
#include "base/mem.h"
#include "http/server.h"

enum { CLOSE_TOO_BIG = 1009 };

/* libwebsockets reads no further until a reply is whole, so it would miss a client's leaving. */
static void check_hangup(void *context, int revents) {
    (void)revents;
    struct http_call *c = context;
    char ignored[16 * KIB];
    ssize_t got = recv(c->hangup.fd, ignored, sizeof ignored, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        call_drop(c);
}

void call_adopt(struct http *h, const struct http_site *site, int socket) {
    struct lws *wsi = lws.adopt_socket_vhost(h->vhost, socket);
    if (!wsi)
        return;
    struct http_call *c = mem_new(sizeof *c);
    *c = (struct http_call){ h, site, wsi, .hangup = { socket, check_hangup, c } };
    lws.set_opaque_user_data(wsi, c);
    h->connections++;
}

void http_keep(struct http_call *c, const struct http_events *events, void *context) {
    c->events = events;
    c->context = context;
    if (!c->websocket)
        http_watch(c->http, &c->hangup, POLLIN);
}

static void abandon(struct http_call *c) {
    c->http->leaving -= c->state == CALL_ENDED;
    c->state = CALL_DROPPED;
    http_watch(c->http, &c->hangup, 0);
    reply_free(c);
}

void call_drop(struct http_call *c) {
    if (c->state == CALL_DROPPED)
        return;
    abandon(c);
    lws.set_timeout(c->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
}

static void closed(struct http_call *c) {
    const struct http_events *events = take_mem(&c->events);
    abandon(c);
    if (events && events->closed)
        events->closed(c->context);
}

static void handle(struct http_call *c) {
    c->state = CALL_HANDLED;
    if (!c->websocket)
        lws.set_timeout(c->wsi, NO_PENDING_TIMEOUT, 0);
    c->route->handle(c);
    reply_rest(c);
}

static void begin(struct http_call *c) {
    struct error err;
    int status = request_admit(c, false, &err);
    if (status)
        http_fail(c, status, "%s", err.message);
    else if (c->unread == 0)
        handle(c);
    else if (http_header(c, "expect"))
        reply_continue(c);
}

/* The body of a refused request is read too: closing on unread bytes could destroy the reply. */
static void take_body(struct http_call *c, struct span bytes) {
    bytes = span_head(bytes, c->unread);
    c->unread -= bytes.len;
    if (c->state != CALL_READING) {
        reply_wake(c);
        return;
    }
    buf_add(&c->body, bytes);
    if (c->unread == 0)
        handle(c);
}

static void take_fragment(struct http_call *c, struct span bytes) {
    if (c->state != CALL_HANDLED)
        return;
    if (c->body.len + bytes.len > LIMIT_RECORD) {
        const struct http_events *events = c->events;
        http_close(c, CLOSE_TOO_BIG, "a message may hold 64 MiB");
        if (events && events->closed)
            events->closed(c->context);
        return;
    }
    buf_add(&c->body, bytes);
    if (!lws.is_final_fragment(c->wsi))
        return;
    if (c->events && c->events->message)
        c->events->message(c->context, buf_span(&c->body));
    buf_free(&c->body);
}

/* Spoiling the protocol's name makes it an ordinary request, to be answered or refused as one. */
static void consider_upgrade(struct http_call *c, char *protocol) {
    struct error ignored;
    c->websocket = !strcasecmp(protocol, "websocket") && request_admit(c, true, &ignored) == 0;
    if (!c->websocket)
        protocol[0] = '-';
}

int call_serve(struct http_call *c, enum lws_callback_reasons reason, void *in, size_t len) {
    switch (reason) {
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        consider_upgrade(c, in);
        return 0;
    case LWS_CALLBACK_HTTP:
        if (c->state == CALL_READING)
            begin(c);
        return 0;
    case LWS_CALLBACK_RAW_RX:
        if (c->state == CALL_READING)
            http_fail(c, 400, "that is not an HTTP request with a method that we know");
        return 0;
    case LWS_CALLBACK_HTTP_BODY:
        take_body(c, (struct span){ in, len });
        return 0;
    case LWS_CALLBACK_ESTABLISHED:
        handle(c);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        take_fragment(c, (struct span){ in, len });
        return 0;
    case LWS_CALLBACK_HTTP_WRITEABLE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_RAW_WRITEABLE:
        return reply_write(c);
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_CLOSED:
        closed(c);
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        closed(c);
        lws.set_opaque_user_data(c->wsi, NULL);
        c->http->connections--;
        request_free(c);
        free(c);
        return 0;
    default:
        return 0;
    }
}
