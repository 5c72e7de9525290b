/* http.h: a server for HTTP, server-sent events and WebSocket, with the program's own descriptors
 * and timers in the same loop. One thread; a callback never runs inside another call to this
 * header.
 *
 *     static const struct http_route routes[] = { { "GET", "/items/:id", show_item }, { 0 } };
 *     struct http *h = http_new();
 *     http_listen(h, &(struct http_site){ .port = 8000, .routes = routes, .token = t }, err);
 *     http_run(h);
 *
 * No handler sees a request that access.h refuses, that matches no route or that is too big, nor a
 * path with a ".." in it. Bodies may come in chunks, and connections are kept alive. HTTP is
 * libmicrohttpd's and WebSocket framing is wslay's. Nothing wakes an idle loop.
 */
#pragma once

#include <poll.h>
#include <stdint.h>

#include "base/error.h"

struct http;
/* A request and its reply, an event stream or a WebSocket. */
struct http_call;

/* Tables end with { 0 }, and the first match wins. */
struct http_route {
    const char *method; /* "WS" for a WebSocket, whose handler runs once it is open */
    const char *path;   /* ":name" stands for one segment, and a last "*name" for all the rest */
    /* Must call http_reply() or its like, http_close() or http_keep(). */
    void (*handle)(struct http_call *c);
    bool open; /* needs no token, and may be asked for by any origin: for what holds no secret */
};

/* Copied by http_listen(); what it points to is borrowed until http_free(). */
struct http_site {
    const char *host;  /* NULL: 127.0.0.1 */
    int port;          /* 0: any free one */
    int spare_ports;   /* how many of the following ports to try if that one is taken */
    bool allow_remote; /* lets host be other than loopback; then everybody needs the token */
    bool marked;       /* keeps tools, the proxy and plugins away: see confine/service.h */
    /* Comes as "Authorization: Bearer TOKEN", or as token= or api_token= in the query. */
    const char *token;
    const char *second_token; /* NULL, or another that will do */
    const char *token_header; /* one more header that may hold it */
    const struct http_route *routes;
    /* Appends the JSON of a failure. NULL: {"detail":MESSAGE}. */
    void (*describe)(struct buf *body, int status, const char *message);
    void *context;
    const char *friend; /* an Origin whose pages may use the site, with the token */
    /* Hears of each reply. The request is lent, and has no query, since that may hold the token. */
    void (*log)(void *context, int status, const char *request);
};

/* Raises the limit on open files. The caller owns the result. */
struct http *http_new(void);
/* Returns the port. One that is taken is ERR_BUSY, and is named. May be called while running. */
int http_listen(struct http *h, const struct http_site *site, struct error *err);
/* Closes that port, if it is open. Calls that came by it go on. */
void http_unlisten(struct http *h, int port);
/* Serves until http_stop(), then gives the replies already made a moment to leave. */
void http_run(struct http *h);
void http_stop(struct http *h);
/* Every call that is still kept is told that it has closed. Accepts NULL. */
void http_free(struct http *h);

/* The request. All of it is lent for as long as the call is yours. Text is percent-decoded, and
 * NULL if absent. */
void *http_context(const struct http_call *c); /* the site's */
const char *http_param(const struct http_call *c, const char *name);
const char *http_query(const struct http_call *c, const char *name);
/* Not decoded. */
const char *http_header(const struct http_call *c, const char *name);
struct span http_body(const struct http_call *c);
/* The body as a checked JSON object, for raw.h; an empty body is {}. Anything else is answered with
 * status 400 here, and gives false. */
bool http_object(struct http_call *c, struct span *object);

/* Adds a header to the reply that follows. Every reply forbids caching, sniffing and referrers. */
void http_set_header(struct http_call *c, const char *name, const char *value);
/* Each of these ends the call, which is then no longer yours. They copy what they are given. */
void http_reply(struct http_call *c, int status, const char *type, struct span body);
void http_json(struct http_call *c, int status, struct span json);
__attribute__((format(printf, 3, 4))) void http_fail(struct http_call *c, int status,
                                                     const char *format, ...);
/* For a page of ours, or its script or style: the type goes by the ending of name, and the page may
 * not be framed, nor load or reach anything but its own origin. */
void http_page(struct http_call *c, const char *name, struct span body);
/* The media type for a file's name. */
const char *http_type(const char *name);

/* Any may be NULL. */
struct http_events {
    void (*message)(void *context, struct span text); /* a whole WebSocket message, lent */
    void (*drained)(void *context);                   /* all that was queued has left */
    /* The client has left or was dropped, and the call is no longer yours. Not called once you
     * have ended the call yourself. */
    void (*closed)(void *context);
};

/* Keeps the call beyond its handler: a reply that comes later, a stream, or a WebSocket. Borrows
 * events. */
void http_keep(struct http_call *c, const struct http_events *events, void *context);
/* Queues one text message on a WebSocket, which must be valid UTF-8. A client that is more than
 * HTTP_BACKLOG behind is dropped, and `closed` follows from the loop. */
void http_send(struct http_call *c, struct span text);
/* The same for one server-sent event, of which the first begins the reply. name may be NULL. */
void http_event(struct http_call *c, const char *name, struct span data);
/* The bytes queued. To send only the latest state, or a long replay, wait for `drained`. */
size_t http_queued(const struct http_call *c);
/* Ends a stream or a WebSocket once its queue has left. code is a WebSocket's, such as 1000. */
void http_close(struct http_call *c, int code, const char *reason);

#define HTTP_BACKLOG ((size_t)4 << 20)

/* Fill in the first three, and keep it in place while it is watched. */
struct http_watch {
    int fd; /* borrowed */
    void (*ready)(void *context);
    void *context;
    int events;
    size_t slot;
    bool due;
};

/* events is POLLIN, POLLOUT or both, level-triggered; repeating it costs nothing. 0 ends the watch:
 * do that before closing or freeing, which is then safe in any callback. */
void http_watch(struct http *h, struct http_watch *w, int events);

/* Fill in the first two, and keep it in place while it is set. */
struct http_timer {
    void (*fire)(void *context);
    void *context;
    int64_t deadline;
    struct http_timer *previous, *next;
};

/* Fires once at deadline, a clock_ms() value, in place of any earlier one. CLOCK_NEVER unsets it.
 */
void http_timer(struct http *h, struct http_timer *t, int64_t deadline);

/* A WebSocket to another server, in the loop of http.h. */

/* Starts to connect to a ws, wss, http or https URL; TLS is checked against the system's store.
 * token is NULL, or goes in the Authorization header. No redirect is followed.
 *
 * Call http_keep() on the result, and send nothing until the server has. *why must outlast the
 * call: before `closed`, it gets the cause, which is ERR_AUTH if the server refused us. The result
 * is NULL for a bad URL. */
struct http_call *http_connect(struct http *h, const char *address, const char *token,
                               struct error *why);
/* Ends the call without a word to the server, or to `closed`. */
void http_hang_up(struct http_call *c);
