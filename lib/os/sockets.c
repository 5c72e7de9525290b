#include "os/sockets.h"

#include <linux/sock_diag.h>

#include "base/mem.h"

enum { LOOPBACK_DEVICE = 1 };

uint64_t diag_ask(const void *question, size_t size, bool dump,
                  uint64_t (*match)(struct nlmsghdr *answer, const void *wanted),
                  const void *wanted) {
    auto_fd int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    struct nlmsghdr header = { (uint32_t)NLMSG_LENGTH(size), SOCK_DIAG_BY_FAMILY,
                               NLM_F_REQUEST | (dump ? NLM_F_DUMP : 0) };
    struct iovec parts[] = { { &header, sizeof header }, { (void *)question, size } };
    if (sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, 0) < 0)
        return 0;
    do {
        struct nlmsghdr room[512], *answer = room;
        ssize_t left = recv(fd, room, sizeof room, 0);
        if (left <= 0)
            return 0;
        for (; NLMSG_OK(answer, left); answer = NLMSG_NEXT(answer, left)) {
            if (answer->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return 0;
            uint64_t found = match(answer, wanted);
            if (found)
                return found;
        }
    } while (dump);
    return 0;
}

static uint64_t copy_answer(struct nlmsghdr *answer, const void *out) {
    memcpy((void *)out, NLMSG_DATA(answer), sizeof(struct inet_diag_msg));
    return 1;
}

static void put_address(const union address *a, __be32 bytes[4], __be16 *port) {
    *port = htons((uint16_t)address_port(a));
    if (a->any.sa_family == AF_INET)
        bytes[0] = a->v4.sin_addr.s_addr;
    else
        memcpy(bytes, &a->v6.sin6_addr, sizeof a->v6.sin6_addr);
}

bool diag_tcp(const union address *local, const union address *remote, struct inet_diag_msg *out) {
    struct inet_diag_req_v2 question = {
        .sdiag_family = (uint8_t)local->any.sa_family,
        .sdiag_protocol = IPPROTO_TCP,
        .id = { .idiag_if = LOOPBACK_DEVICE,
                .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
    };
    put_address(local, question.id.idiag_src, &question.id.idiag_sport);
    if (remote)
        put_address(remote, question.id.idiag_dst, &question.id.idiag_dport);
    return diag_ask(&question, sizeof question, false, copy_answer, out) != 0;
}
