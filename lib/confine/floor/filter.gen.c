/* The seccomp policy, and the program that compiles it as we are built: libseccomp would take half
 * a millisecond at each start. It prints the instructions, which syscalls.c completes. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/mem.h"
#include "confine/floor/landlock.h"
#include "confine/floor/syscalls.h"
#include "confine/floor/verdict.h"

enum {
    OPEN_MANNER = O_ACCMODE | O_CREAT | O_TRUNC | O_APPEND | O_DIRECTORY | O_NOFOLLOW | O_NONBLOCK
};

/* The kernel ignores the high half of an int, so a comparison must too. */
#define IS(n, value)                                                                               \
    { n, SCMP_CMP_MASKED_EQ, UINT32_MAX, value }
#define MASKED(n, mask, value)                                                                     \
    { n, SCMP_CMP_MASKED_EQ, mask, value }
#define HAS(n, flag) MASKED(n, flag, flag)
#define SET(n)                                                                                     \
    { n, SCMP_CMP_NE, 0, 0 }

/* No two rows may match the same call, since one that is not in force allows it. */
static const struct row {
    int call, verdict;
    struct scmp_arg_cmp when[2];
    int below_abi; /* 0: always */
} rows[] = {
    { SCMP_SYS(socket), NETWORK },
    { SCMP_SYS(bind), BROKER },
    { SCMP_SYS(connect), NETWORK },
    { SCMP_SYS(listen), NETWORK },
    /* These name a peer without connect(). A raw Unix socket is a datagram socket. */
    { SCMP_SYS(sendto), EOPNOTSUPP, { HAS(3, MSG_FASTOPEN) } },
    { SCMP_SYS(sendmsg), EOPNOTSUPP, { HAS(2, MSG_FASTOPEN) } },
    { SCMP_SYS(sendmmsg), EOPNOTSUPP, { HAS(3, MSG_FASTOPEN) } },
    { SCMP_SYS(socketpair),
      EACCES,
      { { 0, SCMP_CMP_EQ, AF_UNIX, 0 }, MASKED(1, 0xe, SOCK_DGRAM) },
      ABI_UNIX },
    { SCMP_SYS(socketpair), EAFNOSUPPORT, { { 0, SCMP_CMP_NE, AF_UNIX, 0 } } },

    /* What Landlock leaves open. */
    { SCMP_SYS(chmod), BROKER },
    { SCMP_SYS(fchmod), BROKER },
    { SCMP_SYS(fchmodat), BROKER },
    { NR_FCHMODAT2, BROKER },
    { SCMP_SYS(chown), BROKER },
    { SCMP_SYS(lchown), BROKER },
    { SCMP_SYS(fchown), BROKER },
    { SCMP_SYS(fchownat), BROKER },
    { SCMP_SYS(utime), BROKER },
    { SCMP_SYS(utimes), BROKER },
    { SCMP_SYS(futimesat), BROKER },
    { SCMP_SYS(utimensat), BROKER },
    { SCMP_SYS(setxattr), BROKER },
    { SCMP_SYS(lsetxattr), BROKER },
    { SCMP_SYS(fsetxattr), BROKER },
    { SCMP_SYS(removexattr), BROKER },
    { SCMP_SYS(lremovexattr), BROKER },
    { SCMP_SYS(fremovexattr), BROKER },
    { NR_SETXATTRAT, ENOSYS },
    { NR_REMOVEXATTRAT, ENOSYS },
    { NR_FILE_SETATTR, ENOSYS },
    { SCMP_SYS(ioctl), EPERM, { IS(1, FS_IOC_SETFLAGS) } },
    { SCMP_SYS(ioctl), EPERM, { IS(1, FS_IOC_FSSETXATTR) } },
    { SCMP_SYS(ioctl), EPERM, { IS(1, FS_IOC_ENABLE_VERITY) } },
    { SCMP_SYS(truncate), BROKER, .below_abi = ABI_TRUNCATE },
    /* Opening to read, or for neither reading nor writing, would truncate unchecked. */
    { SCMP_SYS(open), EACCES, { MASKED(1, O_TRUNC | O_ACCMODE, O_TRUNC) }, ABI_TRUNCATE },
    { SCMP_SYS(open), EACCES, { HAS(1, O_TRUNC | O_ACCMODE) }, ABI_TRUNCATE },
    { SCMP_SYS(openat), EACCES, { MASKED(2, O_TRUNC | O_ACCMODE, O_TRUNC) }, ABI_TRUNCATE },
    { SCMP_SYS(openat), EACCES, { HAS(2, O_TRUNC | O_ACCMODE) }, ABI_TRUNCATE },
    { SCMP_SYS(openat2), ENOSYS, .below_abi = ABI_TRUNCATE },

    /* Other processes. */
    { SCMP_SYS(kill), SESSION },
    { SCMP_SYS(tkill), BROKER, .below_abi = ABI_SCOPES },
    { SCMP_SYS(tgkill), BROKER, .below_abi = ABI_SCOPES },
    { SCMP_SYS(rt_sigqueueinfo), BROKER, .below_abi = ABI_SCOPES },
    { SCMP_SYS(rt_tgsigqueueinfo), BROKER, .below_abi = ABI_SCOPES },
    { SCMP_SYS(pidfd_send_signal), ENOSYS, .below_abi = ABI_SCOPES },
    { SCMP_SYS(fcntl), BROKER, { IS(1, F_SETOWN) }, ABI_SCOPES },
    { SCMP_SYS(fcntl), EPERM, { IS(1, F_SETOWN_EX) }, ABI_SCOPES },
    { SCMP_SYS(ioctl), EPERM, { IS(1, FIOSETOWN) }, ABI_SCOPES },
    { SCMP_SYS(ioctl), EPERM, { IS(1, SIOCSPGRP) }, ABI_SCOPES },
    { SCMP_SYS(prlimit64), BROKER, { SET(0), SET(2) } },
    /* It would lock the broker out. */
    { SCMP_SYS(prctl), 0, { IS(0, PR_SET_DUMPABLE) } },

    /* Terminals. */
    { SCMP_SYS(ioctl), EPERM, { IS(1, TIOCSTI) } },
    { SCMP_SYS(ioctl), EPERM, { IS(1, TIOCLINUX) } },
    { SCMP_SYS(ioctl), BROKER, { IS(1, TIOCGPTPEER) } },
    /* How a terminal is opened by name, and hardly anything else. Each bash tries /dev/tty
     * with O_NONBLOCK, and is spared. */
    { SCMP_SYS(open), BROKER, { MASKED(1, OPEN_MANNER, O_RDWR) } },
    { SCMP_SYS(openat), BROKER, { MASKED(2, OPEN_MANNER, O_RDWR) } },
    { SCMP_SYS(openat),
      BROKER,
      { MASKED(2, OPEN_MANNER | O_NOCTTY, O_RDWR | O_NONBLOCK | O_NOCTTY) } },

    /* Ways round this filter, the kernel's keys, and parts of the kernel that no build needs. */
    { SCMP_SYS(io_uring_setup), ENOSYS },
    { SCMP_SYS(clone3), ENOSYS },
    { SCMP_SYS(clone), EPERM, { HAS(0, CLONE_NEWUSER) } },
    { SCMP_SYS(unshare), EPERM, { HAS(0, CLONE_NEWUSER) } },
    { SCMP_SYS(setns), EPERM },
    { SCMP_SYS(keyctl), ENOSYS },
    { SCMP_SYS(add_key), ENOSYS },
    { SCMP_SYS(request_key), ENOSYS },
    { SCMP_SYS(bpf), EPERM },
    { SCMP_SYS(perf_event_open), EPERM },
    { SCMP_SYS(userfaultfd), EPERM },
};

int main(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int status = filter ? seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS))
                        : -ENOMEM;
    /* As a tree, since at each start the kernel runs the filter for every call that there is. */
    if (status == 0)
        status = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
    for (const struct row *r = rows; status == 0 && r < rows + COUNT_OF(rows); r++) {
        if (r->call < 0) /* this architecture has no such call */
            continue;
        unsigned conditions = r->when[1].op ? 2 : r->when[0].op ? 1 : 0;
        status = seccomp_rule_add_array(filter, VERDICT_BLANK(r->verdict, r->below_abi), r->call,
                                        conditions, r->when);
    }
    auto_fd int memory = memfd_create("filter", MFD_CLOEXEC);
    if (status == 0)
        status = seccomp_export_bpf(filter, memory);
    seccomp_release(filter);
    if (status < 0) {
        fprintf(stderr, "cannot compile the seccomp filter: %s\n", strerror(-status));
        return 1;
    }
    lseek(memory, 0, SEEK_SET);
    for (struct sock_filter step; read(memory, &step, sizeof step) == sizeof step;)
        printf("{ %u, %u, %u, %#x },\n", step.code, step.jt, step.jf, step.k);
    return fclose(stdout) != 0;
}
