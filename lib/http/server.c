/* Listening, and the life of a call. libmicrohttpd reads requests and writes replies; it is
 * suspended for as long as a handler keeps a call and has nothing to send. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <wslay/wslay.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/service.h"
#include "http/private.h"
#include "net/hosts.h"
#include "text/encode.h"

enum { LAST_PORT = 65535, PROBE_SECONDS = 30, MOST_CONNECTIONS = 4096 };

/* Holds a request's head, and libmicrohttpd's copy of its cookies. */
#define CONNECTION_MEMORY (96 * KIB)

/* Past MOST_UNSENT bytes of replies, requests wait, and a client that has not taken its reply
 * within PATIENCE_MS is dropped. No reply counts for more than a quarter, so a few may be huge. */
#define MOST_UNSENT (32 * MIB)
enum { PATIENCE_MS = 1000, RETRY_MS = 20 };

void call_init(struct http_call *c, struct http *h) {
    *c = (struct http_call){ .http = h, .next = h->calls, .link = &h->calls };
    if (c->next)
        c->next->link = &c->next;
    h->calls = c;
}

void call_suspend(struct http_call *c) {
    MHD_suspend_connection(c->connection);
    c->suspended = true;
    http_watch(c->http, &c->watch, POLLRDHUP);
}

void call_resume(struct http_call *c) {
    if (!c->suspended)
        return;
    c->suspended = false;
    http_watch(c->http, &c->watch, 0);
    MHD_resume_connection(c->connection);
    listener_wake(c->listener);
}

void call_drop(struct http_call *c) {
    if (c->state == CALL_DROPPED)
        return;
    c->state = CALL_DROPPED;
    c->reply_size = 0;
    outbox_free(&c->out);
    http_watch(c->http, &c->watch, 0);
    if (c->transport) {
        c->transport->release(c);
    } else {
        shutdown(c->watch.fd, SHUT_RDWR);
        call_resume(c);
    }
}

void call_closed(struct http_call *c) {
    const struct http_events *events = take_mem(&c->events);
    if (events && events->closed)
        events->closed(c->context);
}

void call_free(struct http_call *c) {
    c->state = CALL_DROPPED;
    call_closed(c);
    http_watch(c->http, &c->watch, 0);
    http_timer(c->http, &c->timer, CLOCK_NEVER);
    *c->link = c->next;
    if (c->next)
        c->next->link = c->link;
    if (c->response)
        MHD_destroy_response(c->response);
    wslay_event_context_free(c->frames);
    outbox_free(&c->out);
    buf_free(&c->fields);
    buf_free(&c->body);
    buf_free(&c->reply_headers);
    free(c->summary);
    free(c);
}

static void end_lingering(void *context) {
    struct http_call *c = context;
    drop_fd(&c->watch.fd);
    call_free(c);
}

static void discard_input(void *context) {
    char bytes[64 * KIB];
    ssize_t got = read(((struct http_call *)context)->watch.fd, bytes, sizeof bytes);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        end_lingering(context);
}

/* Closing a socket with input unread resets it, which would destroy our refusal on its way. */
static void linger(struct http *h, int socket) {
    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return;
    struct http_call *c = mem_new(sizeof *c);
    call_init(c, h);
    c->state = CALL_DROPPED;
    c->watch = (struct http_watch){ copy, discard_input, c };
    c->timer = (struct http_timer){ end_lingering, c };
    http_watch(h, &c->watch, POLLIN);
    http_timer(h, &c->timer, clock_ms() + HTTP_STALL_SECONDS * 1000L);
}

static void on_hang_up(void *context) {
    call_drop(context);
}

static void on_retry(void *context) {
    call_resume(context);
}

static void *on_target(void *context, const char *target, struct MHD_Connection *connection) {
    struct listener *l = context;
    struct http_call *c = mem_new(sizeof *c);
    auto_buf struct buf decoded = { 0 };
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    call_init(c, l->http);
    c->listener = l;
    c->connection = connection;
    c->bad_escape = !percent_decode(&decoded, span_of(target));
    c->watch = (struct http_watch){ socket, on_hang_up, c };
    c->timer = (struct http_timer){ on_retry, c };
    l->calls++;
    return c;
}

static bool has_room_for_reply(struct http *h) {
    struct http_call *oldest = NULL;
    size_t unsent = 0;
    for (struct http_call *c = h->calls; c; c = c->next) {
        unsent += c->reply_size < MOST_UNSENT / 4 ? c->reply_size : MOST_UNSENT / 4;
        if (c->reply_size && (!oldest || c->replied_at < oldest->replied_at))
            oldest = c;
    }
    if (unsent >= MOST_UNSENT && oldest && clock_ms() - oldest->replied_at > PATIENCE_MS)
        call_drop(oldest);
    return unsent < MOST_UNSENT;
}

static void refuse_body(struct http_call *c) {
    http_fail(c, 413, "the request's body is over the limit of %zu MiB", LIMIT_HTTP_BODY / MIB);
}

static void take_head(struct http_call *c, const char *method, const char *target) {
    struct error err;
    int status = request_admit(c, method, target, &err);
    const char *length = http_header(c, "content-length");
    if (status)
        http_fail(c, status, "%s", err.message);
    else if (length && strtoull(length, NULL, 10) > LIMIT_HTTP_BODY)
        refuse_body(c);
    else
        return;
    c->route = NULL;
}

static void take_request(struct http_call *c) {
    if (c->too_big) { /* libmicrohttpd takes no reply in the middle of a body */
        refuse_body(c);
    } else if (!strcmp(c->route->method, "WS")) {
        websocket_accept(c);
    } else if (has_room_for_reply(c->http)) {
        c->state = CALL_HANDLED;
        c->route->handle(c);
    } else {
        http_timer(c->http, &c->timer, clock_ms() + RETRY_MS);
    }
}

/* Called for the head, for each piece of the body, for its end, and again when resumed. */
static enum MHD_Result on_request(void *listener, struct MHD_Connection *connection,
                                  const char *target, const char *method, const char *version,
                                  const char *piece, size_t *piece_size, void **context) {
    (void)version;
    struct http_call *c = *context;
    if (c->state == CALL_READING && !c->route) {
        if (((struct listener *)listener)->closed)
            return MHD_NO;
        take_head(c, method, target);
        if (c->route)
            return MHD_YES;
    } else if (*piece_size) {
        c->too_big |= c->body.len + *piece_size > LIMIT_HTTP_BODY;
        if (!c->too_big)
            buf_add(&c->body, (struct span){ piece, *piece_size });
        *piece_size = 0;
        return MHD_YES;
    } else if (c->state == CALL_READING) {
        take_request(c);
    }
    if (c->state == CALL_DROPPED || (c->state == CALL_ENDED && !c->response))
        return MHD_NO;
    if (!c->response) {
        call_suspend(c);
        return MHD_YES;
    }
    enum MHD_Result queued = MHD_queue_response(connection, (unsigned)c->status, c->response);
    MHD_destroy_response(take_mem(&c->response));
    return queued;
}

static void on_completed(void *listener, struct MHD_Connection *connection, void **context,
                         enum MHD_RequestTerminationCode code) {
    (void)connection;
    struct http_call *c = take_mem(context);
    if (!c)
        return;
    if (!c->route && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        linger(c->http, c->watch.fd);
    /* libmicrohttpd misses an end of input that came with the request, until this wakes it. */
    else if (waits_one(c->watch.fd, POLLRDHUP, 0))
        shutdown(c->watch.fd, SHUT_RD);
    ((struct listener *)listener)->calls--;
    call_free(c);
}

static void listener_free(struct listener *l) {
    MHD_stop_daemon(l->daemon);
    http_watch(l->http, &l->watch, 0);
    http_timer(l->http, &l->timer, CLOCK_NEVER);
    drop_fd(&l->mark);
    struct listener **link = &l->http->listeners;
    while (*link != l)
        link = &(*link)->next;
    *link = l->next;
    free(l);
}

void listeners_free(struct http *h) {
    for (struct listener *l = h->listeners, *next; l; l = next) {
        next = l->next;
        listener_free(l);
    }
}

void listener_wake(struct listener *l) {
    http_timer(l->http, &l->timer, 0);
}

static void listener_run(void *context) {
    struct listener *l = context;
    MHD_UNSIGNED_LONG_LONG ms;
    http_timer(l->http, &l->timer, CLOCK_NEVER);
    MHD_run(l->daemon);
    if (l->closed && l->calls == 0)
        listener_free(l);
    else if (l->timer.deadline != 0 && MHD_get_timeout(l->daemon, &ms) == MHD_YES)
        http_timer(l->http, &l->timer, clock_ms() + (int64_t)ms);
}

static int resolve(const struct http_site *site, struct sockaddr_storage *out, struct error *err) {
    const char *host =
        site->host && strcmp(site->host, "localhost") != 0 ? site->host : "127.0.0.1";
    struct addrinfo *found;
    int fault = getaddrinfo(host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (fault)
        return fail(err, ERR_USAGE, "cannot listen on '%s': %s", host, gai_strerror(fault));
    memcpy(out, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    const union address *a = (union address *)out;
    bool loopback = a->any.sa_family == AF_INET
                        ? ntohl(a->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                        : IN6_IS_ADDR_LOOPBACK(&a->v6.sin6_addr);
    if (!loopback && !site->allow_remote)
        return fail(err, ERR_USAGE,
                    "other machines could reach '%s'; add --allow-remote if you mean that", host);
    return 0;
}

/* We listen ourselves, to learn why a port cannot be had. Fails with errno. On success, *a holds
 * the port that was given to us. */
static int listen_at(union address *a, int port) {
    *(a->any.sa_family == AF_INET ? &a->v4.sin_port : &a->v6.sin6_port) = htons((uint16_t)port);
    socklen_t size = address_size(a);
    auto_fd int fd = socket(a->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
        bind(fd, &a->any, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, &a->any, &size) < 0)
        return -1;
    /* Each connection inherits these. The probes find a client whose machine has vanished. */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){ PROBE_SECONDS }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){ PROBE_SECONDS }, sizeof(int));
    return take_fd(&fd);
}

int http_listen(struct http *h, const struct http_site *site, struct error *err) {
    if (site->port < 0 || site->port > LAST_PORT)
        return fail(err, ERR_USAGE, "%d is not a port; give one up to %d", site->port, LAST_PORT);
    struct sockaddr_storage bytes;
    if (resolve(site, &bytes, err) < 0)
        return -1;
    union address *address = (union address *)&bytes;
    int fd, port = site->port;
    while ((fd = listen_at(address, port)) < 0 && errno == EADDRINUSE &&
           port < site->port + site->spare_ports && port < LAST_PORT)
        port++;
    if (fd < 0 && errno == EADDRINUSE && port > site->port)
        return fail(err, ERR_BUSY, "ports %d to %d are all in use; choose another port", site->port,
                    port);
    if (fd < 0 && errno == EADDRINUSE)
        return fail(err, ERR_BUSY, "port %d is in use by another program; choose another port",
                    port);
    if (fd < 0)
        return fail(err, ERR_NETWORK, "cannot listen on port %d: %m", port);

    port = address_port(address);
    struct listener *l = mem_new(sizeof *l);
    l->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE, 0, NULL, NULL, on_request, l,
        MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_URI_LOG_CALLBACK, on_target, l,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, l, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        CONNECTION_MEMORY, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, HTTP_STALL_SECONDS, MHD_OPTION_END);
    if (!l->daemon) {
        free(l);
        return fail(err, ERR_IO, "cannot start libmicrohttpd: %m");
    }
    l->http = h;
    l->site = *site;
    l->site.port = port;
    l->watch =
        (struct http_watch){ MHD_get_daemon_info(l->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                             listener_run, l };
    l->timer = (struct http_timer){ listener_run, l };
    l->mark = site->marked ? service_mark(port) : -1;
    l->next = h->listeners;
    h->listeners = l;
    http_watch(h, &l->watch, POLLIN);
    return port;
}

void http_unlisten(struct http *h, int port) {
    for (struct listener *l = h->listeners; l; l = l->next) {
        if (l->site.port != port || l->closed)
            continue;
        close(MHD_quiesce_daemon(l->daemon));
        drop_fd(&l->mark);
        l->closed = true;
        listener_wake(l);
    }
}
