/* server.h: what the files of this folder share. Private to it. */
#pragma once

#include <sys/epoll.h>

#include "http/http.h"
#include "http/library.h"

enum { HTTP_BATCH = 64 };

struct listener {
    struct http *http;
    struct http_site site;
    struct http_watch watch;
    struct http_timer pause;
    int mark;
    struct listener *next;
};

/* libwebsockets polls its connections and, as one more descriptor, our epoll set. */
struct http {
    struct lws_context *context;
    struct lws_vhost *vhost;
    struct listener *listeners;
    size_t connections; /* all that libwebsockets must be run for */
    size_t leaving;     /* those whose last bytes are queued */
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
    size_t len;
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
    struct lws *wsi;
    enum { CALL_READING, CALL_HANDLED, CALL_ENDED, CALL_DROPPED } state;
    bool websocket, streaming, head_only, draining, resting;

    const struct http_route *route;
    struct pairs params, query, headers;
    struct buf body; /* or the part of a WebSocket message that has come */
    size_t unread;   /* of the request's body */

    const struct http_events *events;
    void *context;
    struct http_watch hangup;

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

/* call.c. call_adopt() takes the socket. */
void call_adopt(struct http *h, const struct http_site *site, int socket);
int call_serve(struct http_call *c, enum lws_callback_reasons reason, void *in, size_t len);
void call_drop(struct http_call *c);

/* request.c. request_admit() finds the route, and returns 0 or the status to refuse with. */
int request_admit(struct http_call *c, bool upgrade, struct error *err);
void request_free(struct http_call *c);

/* reply.c. reply_write() returns -1 once the connection is to be closed. */
void reply_continue(struct http_call *c);
/* Bytes that follow a request would make libwebsockets spin, so a waiting call is put to rest. */
void reply_rest(struct http_call *c);
void reply_wake(struct http_call *c);
int reply_write(struct http_call *c);
void reply_free(struct http_call *c);
