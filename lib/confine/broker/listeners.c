#include "confine/broker/listeners.h"

#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"

enum { LOOPBACK_DEVICE = 1 };

/* Returns the first answer for which match gives a cookie. */
static uint64_t ask(const void *question, size_t size, bool dump,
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
            uint64_t cookie = match(answer, wanted);
            if (cookie)
                return cookie;
        }
    } while (dump);
    return 0;
}

static uint64_t cookie_of(const uint32_t halves[2]) {
    return (uint64_t)halves[1] << 32 | halves[0];
}

static uint64_t match_tcp(struct nlmsghdr *answer, const void *unused) {
    (void)unused;
    const struct inet_diag_msg *found = NLMSG_DATA(answer);
    return found->idiag_state == TCP_LISTEN ? cookie_of(found->id.idiag_cookie) : 0;
}

uint64_t listeners_tcp(const union address *loopback) {
    struct inet_diag_req_v2 question = {
        .sdiag_family = (uint8_t)loopback->any.sa_family,
        .sdiag_protocol = IPPROTO_TCP,
        .id = { .idiag_sport = htons((uint16_t)address_port(loopback)),
                .idiag_if = LOOPBACK_DEVICE,
                .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
    };
    if (loopback->any.sa_family == AF_INET)
        question.id.idiag_src[0] = loopback->v4.sin_addr.s_addr;
    else
        memcpy(question.id.idiag_src, &loopback->v6.sin6_addr, sizeof question.id.idiag_src);
    return ask(&question, sizeof question, false, match_tcp, NULL);
}

struct unix_wanted {
    unsigned short attribute;
    struct span value;
    int type; /* 0: any */
};

static uint64_t match_unix(struct nlmsghdr *answer, const void *context) {
    const struct unix_wanted *wanted = context;
    struct unix_diag_msg *found = NLMSG_DATA(answer);
    ssize_t left = (ssize_t)(answer->nlmsg_len - NLMSG_LENGTH(sizeof *found));
    for (struct rtattr *a = (struct rtattr *)(found + 1); RTA_OK(a, left); a = RTA_NEXT(a, left))
        if (a->rta_type == wanted->attribute &&
            (!wanted->type || wanted->type == found->udiag_type) &&
            span_equal((struct span){ RTA_DATA(a), RTA_PAYLOAD(a) }, wanted->value))
            return cookie_of(found->udiag_cookie);
    return 0;
}

static uint64_t find_unix(struct unix_wanted wanted) {
    struct unix_diag_req question = { .sdiag_family = AF_UNIX,
                                      .udiag_states = 1 << TCP_LISTEN,
                                      .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_VFS };
    return ask(&question, sizeof question, true, match_unix, &wanted);
}

uint64_t listeners_abstract(struct span name, int type) {
    return find_unix((struct unix_wanted){ UNIX_DIAG_NAME, name, type });
}

static uint64_t find_file(unsigned long major, unsigned long minor, uint64_t inode) {
    struct unix_diag_vfs file = { (uint32_t)inode, (uint32_t)(major << 20 | minor) };
    return find_unix((struct unix_wanted){ UNIX_DIAG_VFS, { (char *)&file, sizeof file } });
}

uint64_t listeners_file(int file) {
    struct statx info;
    if (statx(file, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &info) < 0)
        return 0;
    uint64_t cookie = find_file(info.stx_dev_major, info.stx_dev_minor, info.stx_ino);
    if (cookie)
        return cookie;
    /* Overlayfs and btrfs give a file another device than the mount's, which sockets report. */
    auto_buf struct buf mounts = { 0 };
    struct error ignored;
    file_read("/proc/self/mountinfo", 16 * MIB, &mounts, &ignored);
    for (struct span rest = buf_span(&mounts), line; span_split(&rest, '\n', &line);) {
        char *at; /* "ID PARENT MAJOR:MINOR ..." */
        if (strtoull(line.ptr, &at, 10) != info.stx_mnt_id || !strtoul(at, &at, 10))
            continue;
        unsigned long major = strtoul(at, &at, 10);
        return find_file(major, strtoul(at + 1, NULL, 10), info.stx_ino);
    }
    return 0;
}
