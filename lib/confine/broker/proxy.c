#include "confine/broker/proxy.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "base/mem.h"
#include "confine/broker/asking.h"
#include "confine/broker/denials.h"
#include "confine/broker/http.h"
#include "confine/broker/listeners.h"
#include "confine/broker/service.h"
#include "grant/grant.h"
#include "io/fd.h"

struct expected {
    int port;
    struct need need; /* all but its value */
};

/* Owned by its thread. libjq's counts are not atomic, so hosts is a copy of its own. */
struct client {
    int fd, denials, asking;
    struct need need;
    struct ledger ledger;
    jv hosts;
};

static int local_port(int socket) {
    union address own = { .v6 = { 0 } };
    socklen_t size = sizeof own;
    return getsockname(socket, &own.any, &size) < 0 ? 0 : address_port(&own);
}

void proxy_open(struct broker *b) {
    struct sockaddr_in loopback = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
    b->proxy = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(b->proxy, (struct sockaddr *)&loopback, sizeof loopback) == 0 &&
        listen(b->proxy, SOMAXCONN) == 0)
        b->proxy_port = local_port(b->proxy);
}

bool proxy_is_at(const struct broker *b, const union address *to) {
    return b->proxy_port && to->any.sa_family == AF_INET && address_port(to) == b->proxy_port &&
           to->v4.sin_addr.s_addr == htonl(INADDR_LOOPBACK);
}

void proxy_expect(const struct request *r, int socket) {
    struct broker *b = r->broker;
    b->expected = mem_resize(b->expected, b->expected_count + 1, sizeof *b->expected);
    b->expected[b->expected_count++] =
        (struct expected){ local_port(socket),
                           asking_need(r->child, (pid_t)r->call.pid, GRANT_HOST, "") };
}

bool proxy_is_service(const union address *to) {
    if (!service_marked(address_port(to)))
        return false;
    union address own = *to; /* only our own addresses can be bound */
    *(to->any.sa_family == AF_INET ? &own.v4.sin_port : &own.v6.sin6_port) = 0;
    auto_fd int fd = socket(to->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return bind(fd, &own.any, address_size(&own)) == 0 || errno != EADDRNOTAVAIL;
}

static int refuse(const struct client *c, enum denied what, const struct host *host,
                  struct error *err) {
    auto_mem char *name = host_text(host);
    auto_buf struct buf text = { 0 };
    denials_note(c->denials, c->need.child, what, name);
    denials_describe(&text, what, name);
    return fail(err, ERR_POLICY, "%s", buf_str(&text));
}

/* Connects to the first of host's addresses that c may reach; to any, if c is NULL. */
static int dial(const struct client *c, const struct host *host, struct error *err) {
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
    char port[16];
    snprintf(port, sizeof port, "%d", host->port);
    int status = getaddrinfo(host->name, port, &hints, &found), fd = -1;
    if (status != 0)
        return fail(err, ERR_NETWORK, "cannot find %s: %s", host->name, gai_strerror(status));
    for (const struct addrinfo *a = found; a && fd < 0; a = a->ai_next) {
        union address to;
        address_read(a->ai_addr, a->ai_addrlen, &to);
        struct host literal = address_host(&to);
        if (c && !hosts_allow_address(c->hosts, host, &to)) {
            refuse(c, DENIED_HOST, &literal, err);
        } else if (c && proxy_is_service(&to)) {
            refuse(c, DENIED_SERVICE, &literal, err);
        } else {
            fd = socket(to.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
            setsockopt(fd, IPPROTO_TCP, TCP_SYNCNT, &(int){ 3 }, sizeof(int)); /* about 15 s */
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
            if (connect(fd, &to.any, address_size(&to)) < 0) {
                error_set(err, ERR_NETWORK, "cannot reach %s:%d: %m", host->name, host->port);
                drop_fd(&fd);
            }
        }
    }
    freeaddrinfo(found);
    return fd;
}

/* The session's own servers are reached without the proxy, and ours not at all. */
static bool is_worth_asking(const struct client *c, const struct host *host) {
    if (strcmp(host->name, "localhost") != 0)
        return host->name[0] != '*';
    union address to = { .v4 = {
                             AF_INET, htons((uint16_t)host->port), { htonl(INADDR_LOOPBACK) } } };
    return !ledger_has(&c->ledger, LEDGER_SOCKET, listeners_tcp(&to)) && !proxy_is_service(&to);
}

static bool user_allows(struct client *c, const struct host *host) {
    auto_mem char *name = host_text(host);
    snprintf(c->need.value, sizeof c->need.value, "%s", name);
    if (!is_worth_asking(c, host) || !asking_wait(c->asking, &c->need))
        return false;
    json_push(&c->hosts, jv_string(name));
    return true;
}

/* Returns a connection on which the request is under way. */
static int open_upstream(struct client *c, const struct http_head *head, struct error *err) {
    if (!hosts_allow_name(c->hosts, &head->host) && !user_allows(c, &head->host))
        return refuse(c, DENIED_HOST, &head->host, err);
    struct http_proxy next;
    bool chained = http_next_proxy(head, &next);
    auto_fd int fd = chained ? dial(NULL, &next.host, err) : dial(c, &head->host, err);
    auto_buf struct buf request = { 0 };
    http_forward(&request, head, chained ? &next : NULL);
    if (fd < 0 || fd_write(fd, buf_span(&request), err) < 0)
        return -1;
    auto_mem char *name = host_text(&head->host);
    denials_note_reached(c->denials, name);
    /* A proxy that turned the tunnel down would read the client's next bytes as a new request. */
    if (head->tunnel && chained && http_await_tunnel(fd, err) < 0)
        return fail(err, ERR_NETWORK, "the proxy %s would not connect to %s", next.host.name,
                    head->host.name);
    if (head->tunnel &&
        fd_write(c->fd, span_of("HTTP/1.1 200 Connection established\r\n\r\n"), err) < 0)
        return -1;
    return take_fd(&fd);
}

static void *serve(void *argument) {
    auto_mem struct client *c = argument;
    auto_buf struct buf bytes = { 0 };
    struct http_head head;
    struct error err = { 0 };
    auto_fd int upstream = -1;
    if (http_read_head(c->fd, &bytes, &err) == 0 && http_parse(buf_span(&bytes), &head, &err) == 0)
        upstream = open_upstream(c, &head, &err);
    if (upstream >= 0) {
        relay_run(c->fd, c->fd, upstream);
    } else {
        const char *status = err.kind == ERR_POLICY    ? "403 Refused by the sandbox"
                             : err.kind == ERR_NETWORK ? "502 Bad Gateway"
                                                       : "400 Bad Request";
        dprintf(c->fd, "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s\n",
                status, strlen(err.message) + 1, err.message);
    }
    drop_fd(&c->fd);
    jv_free(c->hosts);
    return NULL;
}

void proxy_accept(struct broker *b) {
    union address peer = { .v6 = { 0 } };
    socklen_t size = sizeof peer;
    auto_fd int fd = accept4(b->proxy, &peer.any, &size, SOCK_CLOEXEC);
    size_t at = 0;
    while (at < b->expected_count && b->expected[at].port != address_port(&peer))
        at++;
    if (fd >= 0 && b->unbrokered) {
        b->expected = mem_resize(b->expected, ++b->expected_count, sizeof *b->expected);
        b->expected[at] =
            (struct expected){ 0, asking_need(b->first_child, b->first_child, GRANT_HOST, "") };
    }
    if (fd < 0 || at == b->expected_count)
        return;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    struct client *c = mem_new(sizeof *c);
    *c = (struct client){ fd, b->denials, b->asking, b->expected[at].need, b->ledger, jv_array() };
    b->expected[at] = b->expected[--b->expected_count];
    for (size_t i = 0; i < json_length(b->policy->hosts); i++)
        json_push(&c->hosts, jv_string(json_str_at(b->policy->hosts, i)));
    if (broker_detach(serve, c)) {
        take_fd(&fd);
    } else {
        jv_free(c->hosts);
        free(c);
    }
}
