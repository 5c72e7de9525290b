/* server.h: what the files of this folder share. Private to it. */
#pragma once

#include <sys/epoll.h>

#include "http/http.h"

enum { HTTP_BATCH = 64, HTTP_STALL_SECONDS = 30 };

#define refuse(status, err, ...) (error_set(err, ERR_INPUT, __VA_ARGS__), status)

struct listener {
    struct http *http;
    struct http_site site;
    struct http_watch watch;
    struct http_timer pause;
    int mark;
    struct listener *next;
};

/* libwebsockets polls its WebSockets and, as one more descriptor, our epoll set. */
struct http {
    struct lws_context *context;
    struct lws_vhost *vhost;
    struct listener *listeners;
    struct connection *connections;
    struct http_call *adopting; /* the one that libwebsockets is being given */
    size_t websockets;          /* all that it must be run for */
    size_t leaving;             /* the calls whose last bytes are queued */
    bool stopped;

    int epoll; /* owned by the context */
    bool epoll_ready;
    struct epoll_event batch[HTTP_BATCH];
    int batched;

    struct http_watch alarm;
    int64_t alarm_at;
    struct http_timer timers; /* the head of a ring, in order of deadline */
};

struct chunk {
    struct chunk *next;
    size_t len, sent;
    unsigned char bytes[]; /* LWS_PRE spare ones, then len */
};

/* Each of its texts is NAME=VALUE. */
struct pairs {
    char **texts;
    size_t count;
};

struct http_call {
    struct http *http;
    const struct http_site *site;
    struct connection *connection; /* NULL for a WebSocket */
    struct lws *wsi;
    int socket; /* borrowed */
    enum { CALL_READING, CALL_HANDLED, CALL_ENDED, CALL_DROPPED } state;
    bool upgrading, streaming, head_only, draining;
    bool reusable; /* another request may follow */

    struct http_parser *parser;
    struct buf target, header; /* as far as they have come */
    char *summary;             /* its method and path, if the site keeps a log */
    bool in_value;
    const struct http_route *route; /* once admitted */
    struct pairs params, query, headers;
    struct buf body; /* or the part of a WebSocket message that has come */

    const struct http_events *events;
    void *context;

    struct buf reply_headers;
    struct chunk *first, *last;
    size_t queued;
    int close_code;
    char close_reason[124];
};

/* loop.c: runs the watches that are ready, the timers' among them. */
int loop_open(struct http *h, struct error *err);
void loop_dispatch(struct http *h, int timeout_ms);

/* listener.c */
void listeners_close(struct http *h);

/* connection.c. connection_adopt() takes the socket. */
void connection_adopt(const struct listener *l, int socket);
void connection_wake(struct connection *n);         /* its call has more to send, or has ended */
void connection_drop(struct connection *n);         /* frees it and its call, from the loop */
void connections_dismiss(const struct listener *l); /* drops the idle ones */
void connections_free(struct http *h);

/* message.c. message_read() removes what it uses of bytes, and returns 0 for more, MESSAGE_WHOLE,
 * or the status to refuse with. */
enum { MESSAGE_WHOLE = 1 };
void message_begin(struct http_call *c);
int message_read(struct http_call *c, struct buf *bytes, struct error *err);

/* websocket.c. websocket_adopt() takes the call and the socket. */
void websocket_adopt(struct http_call *c, int socket, struct span unread);

/* call.c. The last two tell whoever keeps the call; after call_drop(), that comes from the loop. */
void call_handle(struct http_call *c);
void call_drop(struct http_call *c);
void call_closed(struct http_call *c);
void call_free(struct http_call *c);

/* request.c. request_admit() finds the route, and returns 0 or the status to refuse with. */
void pairs_add(struct pairs *p, char *text); /* takes text */
int request_admit(struct http_call *c, const char *method, bool upgrade, struct error *err);
void request_free(struct http_call *c);

/* reply.c. These two, for a connection and for a WebSocket, return -1 if it is to be closed. */
int reply_send(struct http_call *c);
int reply_write(struct http_call *c);
void reply_drained(struct http_call *c);
void reply_continue(struct http_call *c);
void reply_free(struct http_call *c);
