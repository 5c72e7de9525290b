/* The calls that libwebsockets carries. */
#include "http/websocket.h"
#include "base/limits.h"
#include "base/mem.h"

enum { CLOSE_TOO_BIG = 1009 };

/* The request has been admitted, so libwebsockets is shown no more of it than it needs. */
void websocket_adopt(struct http_call *c, int socket, struct span unread) {
    struct http *h = c->http;
    auto_buf struct buf bytes = { 0 };
    buf_printf(&bytes,
               "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
               "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n",
               http_header(c, "sec-websocket-key"));
    buf_add(&bytes, unread);
    c->connection = NULL;
    h->websockets++;
    h->adopting = c;
    struct lws *wsi = lws.adopt_socket_vhost_readbuf(h->vhost, socket, bytes.data, bytes.len);
    if (wsi)
        websocket_call(h, wsi);
    if (h->adopting) {
        h->websockets--;
        call_free(take_mem(&h->adopting));
    }
}

struct http_call *websocket_call(struct http *h, struct lws *wsi) {
    if (h->adopting && !lws.get_opaque_user_data(wsi)) {
        h->adopting->wsi = wsi;
        lws.set_opaque_user_data(wsi, take_mem(&h->adopting));
    }
    return lws.get_opaque_user_data(wsi);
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

int websocket_serve(struct http_call *c, enum lws_callback_reasons reason, void *in, size_t len) {
    switch (reason) {
    case LWS_CALLBACK_ESTABLISHED:
        call_handle(c);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        take_fragment(c, (struct span){ in, len });
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return reply_write(c);
    case LWS_CALLBACK_CLOSED:
        call_closed(c);
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        lws.set_opaque_user_data(c->wsi, NULL);
        c->http->websockets--;
        call_free(c);
        return 0;
    default:
        return 0;
    }
}
