/* A client's socket, which carries one call after another until it closes or becomes a WebSocket.
 */
#include <errno.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "http/server.h"

enum { READ_BYTES = 64 * KIB };

struct connection {
    struct http *http;
    const struct listener *listener;
    struct http_watch watch;
    struct http_timer timer; /* frees it */
    struct http_call *call;  /* NULL between two requests */
    struct buf unread;
    bool closing; /* what comes now is read only because closing on it could destroy the reply */
    bool silent;  /* the client has sent all that it will */
    struct connection *next, **link;
};

static void release(void *context) {
    struct connection *n = context;
    if (n->call)
        call_free(n->call);
    http_watch(n->http, &n->watch, 0);
    http_timer(n->http, &n->timer, CLOCK_NEVER);
    drop_fd(&n->watch.fd);
    buf_free(&n->unread);
    *n->link = n->next;
    if (n->next)
        n->next->link = n->link;
    free(n);
}

void connection_drop(struct connection *n) {
    http_watch(n->http, &n->watch, 0);
    http_timer(n->http, &n->timer, 0);
}

static void be_patient(struct connection *n) {
    http_timer(n->http, &n->timer, clock_ms() + HTTP_STALL_SECONDS * 1000L);
}

static void listen_for(struct connection *n, int events) {
    http_watch(n->http, &n->watch, events | (n->silent ? 0 : POLLIN));
}

void connection_wake(struct connection *n) {
    if (n->call->state == CALL_DROPPED)
        return;
    listen_for(n, POLLOUT);
    if (n->call->state == CALL_ENDED)
        be_patient(n);
}

/* These two return false if n is gone. */
static bool take_request(struct connection *n) {
    if (!n->unread.len || (n->call && n->call->state != CALL_READING))
        return true;
    if (!n->call) {
        n->call = mem_new(sizeof *n->call);
        *n->call = (struct http_call){ n->http, &n->listener->site, n, .socket = n->watch.fd };
        message_begin(n->call);
        be_patient(n);
    }
    struct http_call *c = n->call;
    struct error err;
    int status = message_read(c, &n->unread, &err);
    if (status == 0 && c->route) {
        be_patient(n);
    } else if (status == MESSAGE_WHOLE && c->upgrading) {
        http_watch(n->http, &n->watch, 0);
        websocket_adopt(take_mem(&n->call), take_fd(&n->watch.fd), buf_span(&n->unread));
        release(n);
        return false;
    } else if (status == MESSAGE_WHOLE) {
        http_timer(n->http, &n->timer, CLOCK_NEVER);
        call_handle(c);
    } else if (status) {
        http_fail(c, status, "%s", err.message);
    }
    return true;
}

static bool receive(struct connection *n) {
    char bytes[READ_BYTES];
    ssize_t got = recv(n->watch.fd, bytes, sizeof bytes, 0);
    if (got < 0 && errno == EAGAIN)
        return true;
    if (got == 0 && n->call && n->call->state == CALL_ENDED) {
        n->silent = true;
        return true;
    }
    if (got <= 0) {
        release(n);
        return false;
    }
    /* A client that runs this far ahead of its replies has to ask again. */
    if (n->call && n->unread.len > LIMIT_HTTP_BODY)
        n->closing = true;
    if (!n->closing && (!n->call || n->call->state == CALL_READING || n->call->reusable))
        buf_add(&n->unread, (struct span){ bytes, (size_t)got });
    return take_request(n);
}

static void finish_call(struct connection *n) {
    n->closing |= !n->call->reusable || n->listener->watch.fd < 0;
    call_free(take_mem(&n->call));
    if (n->closing || !n->unread.len)
        buf_free(&n->unread);
    if (n->silent && !n->unread.len) {
        release(n);
        return;
    }
    n->silent = false; /* its end will be read again */
    listen_for(n, 0);
    if (n->closing) {
        shutdown(n->watch.fd, SHUT_WR);
        return;
    }
    http_timer(n->http, &n->timer, CLOCK_NEVER);
    take_request(n);
}

static void transmit(struct connection *n) {
    struct http_call *c = n->call;
    bool had_some = c->first;
    if (reply_send(c) < 0) {
        release(n);
    } else if (c->first) {
        connection_wake(n);
    } else if (c->state == CALL_ENDED) {
        finish_call(n);
    } else {
        listen_for(n, 0);
        if (had_some)
            reply_drained(c);
    }
}

static void on_ready(void *context, int revents) {
    struct connection *n = context;
    if (((revents & ~POLLOUT) == 0 || receive(n)) && n->call && (n->watch.events & POLLOUT))
        transmit(n);
}

void connection_adopt(const struct listener *l, int socket) {
    struct http *h = l->http;
    struct connection *n = mem_new(sizeof *n);
    *n = (struct connection){
        h, l, { socket, on_ready, n }, { release, n }, .next = h->connections, &h->connections
    };
    if (n->next)
        n->next->link = &n->next;
    h->connections = n;
    listen_for(n, 0);
    be_patient(n);
}

void connections_dismiss(const struct listener *l) {
    for (struct connection *n = l->http->connections; n; n = n->next)
        if (n->listener == l && !n->call && !n->closing)
            connection_drop(n);
}

void connections_free(struct http *h) {
    for (struct connection *n = h->connections, *next; n; n = next) {
        next = n->next;
        release(n);
    }
}
