/* We listen ourselves, to learn why a port cannot be had. */
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include "base/clock.h"
#include "base/mem.h"
#include "confine/service.h"
#include "http/server.h"
#include "net/hosts.h"

enum { LAST_PORT = 65535, PAUSE_MS = 100, PROBE_SECONDS = 30 };

static void resume(void *context) {
    struct listener *l = context;
    http_watch(l->http, &l->watch, POLLIN);
}

static void accept_one(void *context, int revents) {
    (void)revents;
    struct listener *l = context;
    int fd = accept4(l->watch.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0) {
        connection_adopt(l, fd);
    } else if (errno == EMFILE || errno == ENFILE) {
        http_watch(l->http, &l->watch, 0);
        http_timer(l->http, &l->pause, clock_ms() + PAUSE_MS);
    }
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

/* Fails with errno. On success, *a holds the port that was given to us. */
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
    *l = (struct listener){ .http = h,
                            .site = *site,
                            .watch = { fd, accept_one, l },
                            .pause = { resume, l },
                            .mark = site->marked ? service_mark(port) : -1,
                            .next = h->listeners };
    l->site.port = port;
    h->listeners = l;
    resume(l);
    return port;
}

void http_unlisten(struct http *h, int port) {
    for (struct listener *l = h->listeners; l; l = l->next) {
        if (l->site.port != port)
            continue;
        http_watch(h, &l->watch, 0);
        http_timer(h, &l->pause, CLOCK_NEVER);
        drop_fd(&l->watch.fd);
        drop_fd(&l->mark);
        connections_dismiss(l);
    }
}

void listeners_close(struct http *h) {
    for (const struct listener *l = h->listeners; l; l = l->next)
        http_unlisten(h, l->site.port);
}
