/* The broker makes each socket and keeps a copy until it has connected it or made it listen. Then
 * it lets go, so that closing the socket means what it should. It keeps a UDP socket, for which it
 * sends, until the tool has closed it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/mem.h"
#include "confine/broker/asking.h"
#include "confine/broker/broker.h"
#include "confine/broker/datagrams.h"
#include "confine/broker/denials.h"
#include "confine/broker/listeners.h"
#include "confine/broker/proxy.h"
#include "grant/grant.h"
#include "io/listing.h"
#include "io/paths.h"
#include "os/process.h"

struct held {
    int fd, domain, type;
    ino_t inode;
    pid_t holder; /* where it was last seen; 0 once it is lost */
    int number;
    bool bound;
};

/* The C library tries these on its own, and does without. */
static const char *const optional_services[] = { "/run/nscd", "/run/systemd", "/var/lib/sss" };

/* 0 unless that descriptor is a socket. */
static ino_t socket_inode(pid_t pid, int number) {
    char path[64];
    struct stat info;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, number);
    return stat(path, &info) == 0 && S_ISSOCK(info.st_mode) ? info.st_ino : 0;
}

static struct held *find_held(const struct broker *b, ino_t inode) {
    for (size_t i = b->held_count; i-- > 0;)
        if (b->held[i].inode == inode)
            return &b->held[i];
    return NULL;
}

static void release(struct broker *b, struct held *h) {
    int port = h->type == SOCK_DGRAM ? datagram_port(h->fd) : 0;
    drop_fd(&h->fd);
    *h = b->held[--b->held_count];
    for (h = b->held; port && h < b->held + b->held_count; h++)
        if (h->type == SOCK_DGRAM && datagram_port(h->fd) == port)
            return;
    if (port)
        ledger_leave(&b->ledger, LEDGER_UDP_PORT, (uint64_t)port);
}

static void look_for_lost(struct broker *b, pid_t pid) {
    auto_mem char *path = mem_format("/proc/%d/fd", pid);
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, path, 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        struct held *h = find_held(b, socket_inode(pid, number));
        if (h && !h->holder)
            h->holder = pid, h->number = number;
    }
}

/* Nothing tells us of a close(). Left alone, our copy would keep a port that was only tried. */
static void release_closed(struct broker *b, bool bound_only) {
    bool any_lost = false;
    for (struct held *h = b->held; h < b->held + b->held_count; h++)
        if ((h->bound || !bound_only) && socket_inode(h->holder, h->number) != h->inode)
            h->holder = 0, any_lost = true;
    if (!any_lost)
        return;
    auto_mem struct kin *below = tree_descendants(getpid());
    for (const struct kin *k = below; k->pid; k++)
        look_for_lost(b, k->pid);
    for (size_t i = b->held_count; i-- > 0;)
        if (!b->held[i].holder)
            release(b, &b->held[i]);
}

void broker_release_ports(struct broker *b) {
    release_closed(b, true);
}

long broker_socket(struct request *r) {
    struct broker *b = r->broker;
    int domain = request_int(r, 0), flags = request_int(r, 1), protocol = request_int(r, 2);
    int type = flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (domain == AF_NETLINK && protocol == NETLINK_ROUTE) {
        b->resolving = r->call.pid;
        return REQUEST_PROCEED; /* for getifaddrs(); changing anything takes a capability */
    }
    bool internet = domain == AF_INET || domain == AF_INET6;
    bool udp = internet && type == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP);
    if (internet && type != SOCK_STREAM && !udp)
        denials_note(b->denials, r->child, DENIED_CALL, "raw or ICMP sockets");
    if (!(type == SOCK_STREAM && internet) && !udp &&
        !(domain == AF_UNIX && (type == SOCK_STREAM || type == SOCK_SEQPACKET)))
        return -EACCES;
    if (internet && !udp && protocol != 0 && protocol != IPPROTO_TCP)
        return -EPROTONOSUPPORT;
    if (b->held_count >= b->held_limit + 64) {
        release_closed(b, false);
        b->held_limit = b->held_count * 2;
    }
    auto_fd int fd = socket(domain, flags | SOCK_CLOEXEC, protocol);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0 || (udp && datagram_set_up(b, fd) < 0))
        return -errno;
    int number = request_give(r, fd, flags & SOCK_CLOEXEC);
    if (number < 0)
        return number;
    b->held = mem_resize(b->held, b->held_count + 1, sizeof *b->held);
    b->held[b->held_count++] =
        (struct held){ take_fd(&fd), domain, type, info.st_ino, (pid_t)r->call.pid, number, udp };
    return REQUEST_ANSWERED;
}

/* Binding reaches nobody, and Landlock decides where a socket's file may go. */
long broker_bind(struct request *r) {
    ino_t inode = socket_inode((pid_t)r->call.pid, request_int(r, 0));
    if (find_held(r->broker, inode))
        release_closed(r->broker, true);
    struct held *h = find_held(r->broker, inode);
    if (h)
        h->bound = true;
    return h && h->type == SOCK_DGRAM ? datagram_bind(r, h->fd) : REQUEST_PROCEED;
}

long broker_send(struct request *r) {
    const struct broker *b = r->broker;
    bool any = false;
    for (size_t i = 0; i < b->held_count; i++)
        any |= b->held[i].type == SOCK_DGRAM;
    const struct held *h =
        any ? find_held(b, socket_inode((pid_t)r->call.pid, request_int(r, 0))) : NULL;
    return h && h->type == SOCK_DGRAM ? datagram_send(r, h->fd) : REQUEST_PROCEED;
}

long broker_listen(struct request *r) {
    struct broker *b = r->broker;
    ino_t inode = socket_inode((pid_t)r->call.pid, request_int(r, 0));
    struct held *h = find_held(b, inode);
    if (!h)
        return inode ? 0 : -ENOTSOCK; /* it listens already */
    if (h->type == SOCK_DGRAM)
        return -EOPNOTSUPP;
    uint64_t cookie;
    socklen_t size = sizeof cookie;
    /* Tied to the device, a server that binds every address still serves only this machine. */
    if ((h->domain != AF_UNIX && setsockopt(h->fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", 2) < 0) ||
        getsockopt(h->fd, SOL_SOCKET, SO_COOKIE, &cookie, &size) < 0)
        return -errno;
    ledger_enter(&b->ledger, LEDGER_SOCKET, cookie);
    if (listen(h->fd, request_int(r, 1)) < 0)
        return -errno;
    release(b, h);
    return 0;
}

/* A connect() that has been checked. Owns its descriptors. */
struct connection {
    struct request request;
    int socket, file; /* the address may name file */
    struct sockaddr_storage address;
    socklen_t size;
};

static int try_connect(const struct connection *c) {
    return connect(c->socket, (const struct sockaddr *)&c->address, c->size) < 0 ? -errno : 0;
}

static void *finish_connecting(void *argument) {
    auto_mem struct connection *c = argument;
    int result = try_connect(c);
    drop_fd(&c->socket);
    request_answer(&c->request, result);
    drop_fd(&c->request.listener);
    drop_fd(&c->file);
    return NULL;
}

/* Never blocks: a caller that would is answered later. */
static long connect_now_or_later(struct connection *c, struct held *h) {
    int flags = fcntl(c->socket, F_GETFL);
    bool blocking = !(flags & O_NONBLOCK);
    if (blocking)
        fcntl(c->socket, F_SETFL, flags | O_NONBLOCK);
    int result = try_connect(c);
    if (blocking && result == -EINPROGRESS)
        result = try_connect(c); /* on loopback it is done by now */
    if (blocking)
        fcntl(c->socket, F_SETFL, flags);
    long answer = result;
    if (blocking && (result == -EALREADY || result == -EAGAIN)) {
        struct connection *later = mem_new(sizeof *later);
        *later = *c;
        later->request.listener = fcntl(c->request.listener, F_DUPFD_CLOEXEC, 0);
        later->socket = take_fd(&h->fd);
        later->file = take_fd(&c->file);
        if (!broker_detach(finish_connecting, later)) {
            drop_fd(&later->socket); /* so that it fails at once */
            finish_connecting(later);
        }
        answer = REQUEST_ANSWERED;
    }
    return answer;
}

static int check_tcp(const struct request *r, const union address *to) {
    const struct broker *b = r->broker;
    bool granted = hosts_allow_address(b->policy->hosts, NULL, to);
    bool local = address_reach(to) == REACH_LOOPBACK;
    uint64_t listener = local ? listeners_tcp(to) : 0;
    if (listener && ledger_has(&b->ledger, LEDGER_SOCKET, listener))
        return 0;
    if (local && !listener && !granted)
        return -ECONNREFUSED;
    bool ours = proxy_is_service(to);
    struct host host = address_host(to);
    auto_mem char *name = host_text(&host);
    if (granted && !ours) {
        denials_note_reached(b->denials, name);
        return 0;
    }
    /* Cloud SDKs try their metadata addresses in passing, and do without. */
    bool asks = !ours && address_reach(to) != REACH_SPECIAL;
    int verdict = asks ? (int)asking_hold(r, GRANT_HOST, name) : -EACCES;
    if (verdict == 0)
        denials_note_reached(b->denials, name);
    if (verdict != -EACCES)
        return verdict;
    denials_note(b->denials, r->child, ours ? DENIED_SERVICE : DENIED_HOST, name);
    return -EACCES;
}

static bool grants_socket(const struct policy *p, const char *path) {
    const char *grant;
    for (size_t i = 0; (grant = json_str_at(p->hosts, i)); i++) {
        auto_mem char *real = grant[0] == '/' ? realpath(grant, NULL) : NULL;
        if (real && strcmp(real, path) == 0)
            return true;
    }
    return false;
}

static int check_socket_file(const struct request *r, int file) {
    const struct broker *b = r->broker;
    uint64_t listener = listeners_file(file);
    if (listener && ledger_has(&b->ledger, LEDGER_SOCKET, listener))
        return 0;
    auto_mem char *path = fd_path(file);
    const struct rule *rule = policy_rule(b->policy, path);
    bool ours = rule->firm && !rule->foreign;
    if (!ours && grants_socket(b->policy, path)) {
        denials_note_reached(b->denials, path);
        return 0;
    }
    /* Programs take this answer to mean that the file is stale, and replace it. */
    if (!listener && rule->access == ACCESS_WRITE)
        return -ECONNREFUSED;
    for (size_t i = 0; i < COUNT_OF(optional_services); i++)
        if (paths_within(path, optional_services[i]))
            return -EACCES;
    denials_note(b->denials, r->child, ours ? DENIED_SERVICE : DENIED_HOST, path);
    return -EACCES;
}

/* Points the address at the very file that was checked. */
static int check_unix(struct connection *c, int type) {
    const struct broker *b = c->request.broker;
    struct sockaddr_un *to = (struct sockaddr_un *)&c->address;
    const size_t header = offsetof(struct sockaddr_un, sun_path);
    if (c->size <= header || c->size > sizeof *to || to->sun_family != AF_UNIX)
        return -EINVAL;
    if (!to->sun_path[0]) {
        uint64_t listener =
            listeners_abstract((struct span){ to->sun_path, c->size - header }, type);
        if (!listener || ledger_has(&b->ledger, LEDGER_SOCKET, listener))
            return listener ? 0 : -ECONNREFUSED;
        denials_note(b->denials, c->request.child, DENIED_ABSTRACT, to->sun_path + 1);
        return -EACCES;
    }
    c->file = request_path(&c->request, AT_FDCWD, to->sun_path, true);
    if (c->file < 0)
        return c->file;
    memcpy(to->sun_path, fd_name(c->file).text, sizeof(struct fd_name));
    c->size = sizeof *to;
    return check_socket_file(&c->request, c->file);
}

/* The kernel reads "any address" as the socket's own, which need not be the one that we checked. */
static void spell_out(struct connection *c, const union address *to) {
    struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)&c->address;
    if (c->address.ss_family == to->any.sa_family)
        memcpy(&c->address, to, address_size(to));
    else
        v6->sin6_addr.s6_addr32[3] = to->v4.sin_addr.s_addr;
}

long broker_connect(struct request *r) {
    struct broker *b = r->broker;
    ino_t inode = socket_inode((pid_t)r->call.pid, request_int(r, 0));
    struct held *h = find_held(b, inode);
    if (!h)
        return inode ? -EISCONN : -ENOTSOCK;
    if (h->type == SOCK_DGRAM)
        return datagram_connect(r, h->fd);
    struct connection c = { *r, h->fd, -1, .size = (socklen_t)request_int(r, 2) };
    long result = c.size > sizeof c.address ? -EINVAL : request_bytes(r, 1, &c.address, c.size);
    union address to;
    bool to_proxy = false;
    if (result == 0 && h->domain == AF_UNIX) {
        result = check_unix(&c, h->type);
    } else if (result == 0 && !address_read(&c.address, c.size, &to)) {
        result = -EAFNOSUPPORT;
    } else if (result == 0) {
        spell_out(&c, &to);
        to_proxy = proxy_is_at(b, &to);
        result = to_proxy ? 0 : check_tcp(r, &to);
    }
    if (result == REQUEST_ANSWERED)
        return result;
    auto_fd int kept = to_proxy ? fcntl(h->fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (result == 0)
        result = connect_now_or_later(&c, h);
    drop_fd(&c.file);
    if (result == 0 || result == -EINPROGRESS || result == REQUEST_ANSWERED) {
        if (to_proxy)
            proxy_expect(r, kept);
        release(b, h);
    }
    return result;
}
