#include "confine/broker/datagrams.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/uio.h>

#include "base/mem.h"
#include "confine/broker/denials.h"
#include "confine/kernel/landlock.h"
#include "net/hosts.h"

enum { DNS_PORT = 53, LARGEST = 65535, MOST_PARTS = 1024 };

int datagram_set_up(const struct broker *b, int socket) {
    if (b->abi < ABI_UDP)
        shutdown(socket, SHUT_WR); /* which holds, though it fails with ENOTCONN */
    return setsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, "lo", 2);
}

static union address own_address(int socket) {
    union address own = { .v6 = { 0 } };
    getsockname(socket, &own.any, &(socklen_t){ sizeof own });
    return own;
}

int datagram_port(int socket) {
    union address own = own_address(socket);
    return address_port(&own);
}

/* Gives it a port if it has none, and enters that as the session's. */
static int settle(const struct broker *b, int socket) {
    union address own = own_address(socket);
    if (!address_port(&own) && bind(socket, &own.any, address_size(&own)) < 0)
        return -errno;
    ledger_enter(&b->ledger, LEDGER_UDP_PORT, (uint64_t)datagram_port(socket));
    return 0;
}

/* Why that port cannot be bound, or 0. Below 1024 the kernel does not say whether it is in use. */
static int probe_port(int family, int port) {
    union address any = { .v6 = { (sa_family_t)family, htons((uint16_t)port) } };
    auto_fd int probe = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return errno == EAFNOSUPPORT ? 0 : -errno;
    return bind(probe, &any.any, address_size(&any)) < 0 ? -errno : 0;
}

/* 0 if the port is the session's, or nobody's. */
static int check_port(const struct broker *b, int port) {
    if (ledger_has(&b->ledger, LEDGER_UDP_PORT, (uint64_t)port))
        return 0;
    return probe_port(AF_INET, port) ?: probe_port(AF_INET6, port);
}

static int fetch(const struct request *r, const void *address, void *out, size_t size) {
    struct request at = *r;
    at.call.data.args[0] = (uintptr_t)address;
    return request_bytes(&at, 0, out, size);
}

static int read_address(const struct request *r, int index, union address *out) {
    size_t size = (socklen_t)request_int(r, index + 1);
    *out = (union address){ .v6 = { 0 } };
    return request_bytes(r, index, out, size < sizeof *out ? size : sizeof *out);
}

/* Sharing another program's port, as SO_REUSEADDR would, would make it count as the session's. */
long datagram_bind(const struct request *r, int socket) {
    union address own;
    if (read_address(r, 1, &own) < 0)
        return -EFAULT;
    int refusal = address_port(&own) ? check_port(r->broker, address_port(&own)) : 0;
    if (refusal)
        return refusal;
    return bind(socket, &own.any, address_size(&own)) < 0 ? -errno : settle(r->broker, socket);
}

static int check_peer(const struct request *r, const union address *typed) {
    const struct broker *b = r->broker;
    union address to;
    if (!address_read(typed, sizeof *typed, &to))
        return -EAFNOSUPPORT;
    int port = address_port(&to);
    bool local = address_reach(&to) == REACH_LOOPBACK;
    /* A container's resolver is reached by address translation, with no socket at its port. */
    if (local && (hosts_allow_address(b->policy->hosts, NULL, &to) ||
                  (port != DNS_PORT && check_port(b, port) == 0)))
        return 0;
    struct host host = address_host(&to);
    auto_mem char *name = host_text(&host);
    /* getaddrinfo() ranks its answers by connecting UDP sockets, and does without. */
    if (b->resolving != r->call.pid)
        denials_note(b->denials, r->child, DENIED_DATAGRAM, name);
    return local ? -EACCES : -ENETUNREACH;
}

long datagram_connect(const struct request *r, int socket) {
    union address to;
    int result = read_address(r, 1, &to);
    if (result == 0 && to.any.sa_family != AF_UNSPEC)
        result = check_peer(r, &to);
    /* Bound first, it keeps its port if it is disconnected. */
    if (result < 0 || (result = settle(r->broker, socket)) < 0)
        return result;
    return connect(socket, &to.any, address_size(&to)) < 0 ? -errno : 0;
}

/* A socket that can send from the address of one that is shut. It lasts for one send. */
static int make_twin(int shut) {
    union address own = own_address(shut);
    int twin = socket(own.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), on = 1, had = 0;
    getsockopt(shut, SOL_SOCKET, SO_REUSEADDR, &had, &(socklen_t){ sizeof had });
    setsockopt(shut, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(twin, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(twin, SOL_SOCKET, SO_BINDTODEVICE, "lo", 2);
    if (bind(twin, &own.any, address_size(&own)) < 0)
        drop_fd(&twin);
    setsockopt(shut, SOL_SOCKET, SO_REUSEADDR, &had, sizeof had);
    return twin;
}

static int read_message(const struct request *r, union address *to, struct buf *bytes) {
    struct msghdr head = { .msg_iovlen = 1 };
    struct iovec parts[MOST_PARTS];
    /* NOLINTBEGIN(performance-no-int-to-ptr): they are addresses in another process */
    if (r->call.data.nr == SCMP_SYS(sendto)) {
        parts[0] = (struct iovec){ (void *)request_arg(r, 1), request_arg(r, 2) };
        head.msg_name = (void *)request_arg(r, 4);
        head.msg_namelen = (socklen_t)request_int(r, 5);
    } else if (request_bytes(r, 1, &head, sizeof head) < 0 || head.msg_iovlen > MOST_PARTS ||
               fetch(r, head.msg_iov, parts, (size_t)head.msg_iovlen * sizeof *parts) < 0) {
        return -EFAULT;
    }
    /* NOLINTEND(performance-no-int-to-ptr) */
    if (head.msg_name &&
        fetch(r, head.msg_name, to, head.msg_namelen < sizeof *to ? head.msg_namelen : sizeof *to))
        return -EFAULT;
    for (size_t i = 0; i < (size_t)head.msg_iovlen; i++) {
        size_t len = parts[i].iov_len;
        if (len > LARGEST - bytes->len)
            return -EMSGSIZE;
        if (fetch(r, parts[i].iov_base, buf_room(bytes, len), len) < 0)
            return -EFAULT;
        buf_resize(bytes, bytes->len + len);
    }
    return 0;
}

/* Of sendmmsg()'s messages it sends the first, and the caller comes again with the rest. */
long datagram_send(const struct request *r, int socket) {
    bool several = r->call.data.nr == SCMP_SYS(sendmmsg);
    if (several && request_int(r, 2) == 0)
        return 0;
    union address to = { .v6 = { 0 } };
    auto_buf struct buf bytes = { 0 };
    int result = read_message(r, &to, &bytes);
    if (result == 0 && to.any.sa_family == AF_UNSPEC &&
        getpeername(socket, &to.any, &(socklen_t){ sizeof to }) < 0)
        return -EDESTADDRREQ;
    if (result < 0 || (result = settle(r->broker, socket)) < 0 || (result = check_peer(r, &to)) < 0)
        return result;
    bool shut = r->broker->abi < ABI_UDP;
    auto_fd int twin = shut ? make_twin(socket) : -1;
    /* With a peer of its own, the twin does not take what is meant for the other. */
    union address nobody = to;
    nobody.v4.sin_port = htons(1);
    if (shut && connect(twin, &nobody.any, address_size(&nobody)) < 0)
        return -errno;
    if (sendto(shut ? twin : socket, buf_str(&bytes), bytes.len, MSG_DONTWAIT, &to.any,
               address_size(&to)) < 0)
        return -errno;
    if (!several)
        return (long)bytes.len;
    unsigned sent = (unsigned)bytes.len;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): likewise */
    struct iovec theirs = { (void *)(request_arg(r, 1) + offsetof(struct mmsghdr, msg_len)),
                            sizeof sent };
    process_vm_writev((pid_t)r->call.pid, &(struct iovec){ &sent, sizeof sent }, 1, &theirs, 1, 0);
    return 1;
}
