/* private.h: what the files of this folder share. */
#pragma once

#include <microhttpd.h>

#include "http/http.h"
#include "io/fd.h"
#include "io/waits.h"

enum { HTTP_STALL_SECONDS = 30 };

#define refuse(status, err, ...) (error_set(err, ERR_INPUT, __VA_ARGS__), status)

struct http {
    struct listener *listeners;
    struct http_call *calls; /* newest first */
    bool stopped;

    struct waits waits;
    struct http_watch **watches; /* NULL where one has ended */
    size_t watch_count, watch_room;
    struct http_timer timers; /* the head of a ring, in order of deadline */
};

/* One port, and the libmicrohttpd daemon that serves it. */
struct listener {
    struct http *http;
    struct http_site site;
    struct MHD_Daemon *daemon;
    struct http_watch watch;
    struct http_timer timer;
    int mark;
    bool closed; /* it is freed after its last call */
    size_t calls;
    struct listener *next;
};

/* How a call reaches a socket that libmicrohttpd does not serve. The first two are like read() and
 * write(). release must lead to call_free(), from the loop. */
struct transport {
    ssize_t (*read)(struct http_call *c, char *bytes, size_t size);
    ssize_t (*write)(struct http_call *c, struct span bytes);
    void (*release)(struct http_call *c);
};

enum field_kind { FIELD_HEADER = 'h', FIELD_QUERY = 'q', FIELD_PARAM = 'p' };

struct http_call {
    struct http *http;
    struct http_call *next, **link;
    enum { CALL_READING, CALL_HANDLED, CALL_ENDED, CALL_DROPPED } state;
    const struct http_events *events;
    void *context;
    struct http_watch watch; /* its socket, while libmicrohttpd is not looking at that */
    struct http_timer timer;

    struct listener *listener;
    struct MHD_Connection *connection;
    bool suspended, bad_escape, too_big;
    char *summary;                  /* its method and path, if the site keeps a log */
    const struct http_route *route; /* once admitted */
    struct buf fields;              /* each is its kind, its name, NUL, its value, NUL */
    struct buf body;                /* or the part of a WebSocket message that has come */

    struct buf reply_headers;      /* each is its name, NUL, its value, NUL */
    struct MHD_Response *response; /* until libmicrohttpd takes it */
    int status;
    size_t reply_size;
    int64_t replied_at;
    struct outbox out; /* of a stream or a WebSocket */
    bool draining;     /* `drained` is due once out is empty */

    const struct transport *transport;
    struct MHD_UpgradeResponseHandle *upgrade;
    struct wslay_event_context *frames;
    struct span unread; /* what wslay has yet to take */
    bool in_control_frame;
};

/* loop.c: waits until the deadline at most, then runs the watches and timers that are due. */
void loop_turn(struct http *h, int64_t deadline);

/* server.c */
void listener_wake(struct listener *l);
void listeners_free(struct http *h);
void call_init(struct http_call *c, struct http *h);
/* Has libmicrohttpd stop serving the call, and go on with it. */
void call_suspend(struct http_call *c);
void call_resume(struct http_call *c);
/* Gives up on the peer. `closed` follows from the loop. */
void call_drop(struct http_call *c);
/* Tells whoever keeps the call that it is over. */
void call_closed(struct http_call *c);
void call_free(struct http_call *c);

/* request.c: finds the route, and returns 0 or the status to refuse with. */
int request_admit(struct http_call *c, const char *method, const char *target, struct error *err);

/* reply.c. reply_begin() takes response. */
void reply_begin(struct http_call *c, int status, struct MHD_Response *response);
void reply_drained(struct http_call *c);

/* websocket.c. websocket_proof() appends the Sec-WebSocket-Accept that answers key. */
void websocket_proof(struct buf *out, const char *key);
void websocket_accept(struct http_call *c);
/* Starts the framing, on c->transport. first came along with the handshake. */
void websocket_open(struct http_call *c, struct span first);
/* Writes what the socket takes of c->out. False if the peer has gone. */
bool websocket_flush(struct http_call *c);
void websocket_close(struct http_call *c, int code, const char *reason);
