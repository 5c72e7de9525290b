#include "confine/broker/listeners.h"

#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/stat.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "os/sockets.h"

static uint64_t cookie_of(const uint32_t halves[2]) {
    return (uint64_t)halves[1] << 32 | halves[0];
}

uint64_t listeners_tcp(const union address *loopback) {
    struct inet_diag_msg found;
    bool listens = diag_tcp(loopback, NULL, &found) && found.idiag_state == TCP_LISTEN;
    return listens ? cookie_of(found.id.idiag_cookie) : 0;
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
    return diag_ask(&question, sizeof question, true, match_unix, &wanted);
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
    if (syscall(SYS_statx, file, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &info) < 0)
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
