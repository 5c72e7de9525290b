/* The seccomp policy, and the program that compiles it as we are built: libseccomp would take half
 * a millisecond at each start. It prints the instructions, which syscalls.c completes. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#include "base/mem.h"
#include "confine/kernel/landlock.h"
#include "confine/kernel/syscalls.h"
#include "confine/kernel/verdict.h"

/* The kernel ignores the high half of an int, so a comparison must too. */
#define IS(n, value)                                                                               \
    { n, SCMP_CMP_MASKED_EQ, UINT32_MAX, value }
#define MASKED(n, mask, value)                                                                     \
    { n, SCMP_CMP_MASKED_EQ, mask, value }
#define HAS(n, flag) MASKED(n, flag, flag)
#define SET(n)                                                                                     \
    { n, SCMP_CMP_NE, 0, 0 }

/* Every open that can change a file, whose flags are argument n. Opening to read, or for neither
 * reading nor writing, would truncate unchecked where Landlock does not know of truncation. */
#define OPENS(call, n)                                                                             \
    { call, BROKER, { MASKED(n, O_ACCMODE, O_WRONLY) } },                                          \
        { call, BROKER, { MASKED(n, O_ACCMODE, O_RDWR) } },                                        \
        { call, BROKER, { MASKED(n, O_ACCMODE | O_TRUNC | O_CREAT, O_CREAT) } },                   \
        { call, BROKER, { MASKED(n, O_ACCMODE | O_TRUNC | O_CREAT, O_ACCMODE | O_CREAT) } },       \
        { call, EACCES, { MASKED(n, O_ACCMODE | O_TRUNC, O_TRUNC) }, ABI_TRUNCATE | ELSE_BROKER }, \
    {                                                                                              \
        call, EACCES, { HAS(n, O_ACCMODE | O_TRUNC) }, ABI_TRUNCATE | ELSE_BROKER                  \
    }
#define NOT_A_PLAIN_READ (O_ACCMODE | O_TRUNC | O_CREAT | O_DIRECTORY | O_PATH)
#define SOCKET(verdict, domain, ...)                                                               \
    {                                                                                              \
        SCMP_SYS(socket), verdict, {                                                               \
            { 0, SCMP_CMP_EQ, domain, 0 }, __VA_ARGS__                                             \
        }                                                                                          \
    }
/* The first four are the types other than SOCK_STREAM, which is 1. */
#define INTERNET_SOCKETS(domain)                                                                   \
    SOCKET(NETWORK, domain, MASKED(1, 1, 0)), SOCKET(NETWORK, domain, MASKED(1, 3, 3)),            \
        SOCKET(NETWORK, domain, MASKED(1, 7, 5)), SOCKET(NETWORK, domain, MASKED(1, 15, 9)),       \
        SOCKET(NETWORK, domain, MASKED(1, 15, 1), { 2, SCMP_CMP_GT, IPPROTO_TCP, 0 }),             \
        SOCKET(TCP, domain, MASKED(1, 15, 1), { 2, SCMP_CMP_LE, IPPROTO_TCP, 0 })
/* Git opens its config with no flag at all, and Node with O_CLOEXEC: see broker/changes.h and
 * broker/yarn.h. */
#define READS_OF(call, n)                                                                          \
    { call, BARE_READS, { MASKED(n, NOT_A_PLAIN_READ | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW, 0) } },  \
        { call,                                                                                    \
          READS,                                                                                   \
          { MASKED(n, NOT_A_PLAIN_READ | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW, O_NOFOLLOW) } },       \
        { call, READS, { MASKED(n, NOT_A_PLAIN_READ | O_CLOEXEC | O_NOCTTY, O_NOCTTY) } }, {       \
        call, NODE_READS, {                                                                        \
            MASKED(n, NOT_A_PLAIN_READ | O_CLOEXEC, O_CLOEXEC)                                     \
        }                                                                                          \
    }
#define HANDLER_OF(signal)                                                                         \
    {                                                                                              \
        SCMP_SYS(rt_sigaction), BROKER, {                                                          \
            IS(0, signal), SET(1)                                                                  \
        }                                                                                          \
    }

/* No two rows may match the same call, since one that is not in force allows it. */
static const struct row {
    int call, verdict;
    struct scmp_arg_cmp when[3];
    int below_abi; /* 0: always */
} rows[] = {
    /* Every socket, in rows that set TCP apart: Landlock's port rules know no other. */
    { SCMP_SYS(socket), NETWORK, { { 0, SCMP_CMP_LT, AF_INET, 0 } } },
    INTERNET_SOCKETS(AF_INET),
    { SCMP_SYS(socket), NETWORK, { MASKED(0, UINT64_MAX, 3) } },
    { SCMP_SYS(socket), NETWORK, { MASKED(0, UINT64_MAX - 3, 4) } },
    { SCMP_SYS(socket), NETWORK, { MASKED(0, UINT64_MAX - 1, 8) } },
    INTERNET_SOCKETS(AF_INET6),
    { SCMP_SYS(socket), NETWORK, { { 0, SCMP_CMP_GT, AF_INET6, 0 } } },
    { SCMP_SYS(bind), BROKER },
    { SCMP_SYS(connect), TCP },
    { SCMP_SYS(listen), TCP },
    /* These name a peer without connect(). A raw Unix socket is a datagram socket. */
    { SCMP_SYS(sendto), EOPNOTSUPP, { HAS(3, MSG_FASTOPEN) } },
    { SCMP_SYS(sendmsg), EOPNOTSUPP, { HAS(2, MSG_FASTOPEN) } },
    { SCMP_SYS(sendmmsg), EOPNOTSUPP, { HAS(3, MSG_FASTOPEN) } },
    /* See broker/datagrams.h. Programs that talk over Unix sockets give MSG_NOSIGNAL, as we do. */
    { SCMP_SYS(sendto), BROKER, { MASKED(3, MSG_FASTOPEN, 0), SET(4) } },
    { SCMP_SYS(sendmsg), BROKER, { MASKED(2, MSG_FASTOPEN | MSG_NOSIGNAL, 0) } },
    { SCMP_SYS(sendmmsg), BROKER, { MASKED(3, MSG_FASTOPEN, 0) } },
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

    /* Changes, of which the broker hears first. A terminal is opened by name this way too. */
    OPENS(SCMP_SYS(open), 1),
    OPENS(SCMP_SYS(openat), 2),
    READS_OF(SCMP_SYS(open), 1),
    READS_OF(SCMP_SYS(openat), 2),
    { SCMP_SYS(prctl), BROKER, { IS(0, PR_CALL_MARK) } },
    { SCMP_SYS(prctl), BROKER, { IS(0, PR_WAITED) } },
    { SCMP_SYS(openat2), ENOSYS, .below_abi = ABI_TRUNCATE | ELSE_BROKER },
    { SCMP_SYS(creat), BROKER },
    { SCMP_SYS(truncate), BROKER },
    { SCMP_SYS(mkdir), BROKER },
    { SCMP_SYS(mkdirat), BROKER },
    { SCMP_SYS(mknod), BROKER },
    { SCMP_SYS(mknodat), BROKER },
    { SCMP_SYS(symlink), BROKER },
    { SCMP_SYS(symlinkat), BROKER },
    { SCMP_SYS(link), BROKER },
    { SCMP_SYS(linkat), BROKER },
    { SCMP_SYS(unlink), BROKER },
    { SCMP_SYS(unlinkat), BROKER },
    { SCMP_SYS(rmdir), BROKER },
    { SCMP_SYS(rename), BROKER },
    { SCMP_SYS(renameat), BROKER },
    { SCMP_SYS(renameat2), BROKER },

    /* See broker/yarn.h. */
    { SCMP_SYS(access), BROKER, { IS(1, F_OK) } },
    { SCMP_SYS(faccessat), BROKER, { IS(2, F_OK) } },

    /* Handlers of the signals that a program expects to live through: see broker/interrupts.h. */
    HANDLER_OF(SIGCHLD),
    HANDLER_OF(SIGALRM),
    HANDLER_OF(SIGVTALRM),
    HANDLER_OF(SIGPROF),
    HANDLER_OF(SIGWINCH),
    HANDLER_OF(SIGUSR1),
    HANDLER_OF(SIGUSR2),
    HANDLER_OF(SIGIO),
    HANDLER_OF(SIGURG),
    HANDLER_OF(SIGHUP),
    HANDLER_OF(SIGCONT),
    /* posix_spawn() resets every real-time signal, which would be most of a build's calls to the
     * broker. Unlike interpreters and signal(), it does not ask for the old handler. Such a call is
     * heard only for 34 and 35, which are SIGRTMIN in glibc and in musl. */
    { SCMP_SYS(rt_sigaction), BROKER, { MASKED(0, UINT32_MAX - 31, 32), SET(1), SET(2) } },
    { SCMP_SYS(rt_sigaction),
      BROKER,
      { MASKED(0, UINT32_MAX - 1, 34), SET(1), { 2, SCMP_CMP_EQ, 0, 0 } } },
    { SCMP_SYS(ptrace), BROKER, { IS(0, PTRACE_TRACEME) } },
    { SCMP_SYS(ptrace), BROKER, { IS(0, PTRACE_ATTACH) } },
    { SCMP_SYS(ptrace), BROKER, { IS(0, PTRACE_SEIZE) } },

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

    /* Ways round this filter, the kernel's keys, and parts of the kernel that no build needs. */
    { SCMP_SYS(io_uring_setup), ENOSYS },
    { SCMP_SYS(clone3), ENOSYS },
    { SCMP_SYS(clone), TOLD, { HAS(0, CLONE_NEWUSER) } },
    { SCMP_SYS(unshare), TOLD, { HAS(0, CLONE_NEWUSER) } },
    { SCMP_SYS(setns), EPERM },
    { SCMP_SYS(keyctl), ENOSYS },
    { SCMP_SYS(add_key), ENOSYS },
    { SCMP_SYS(request_key), ENOSYS },
    { SCMP_SYS(bpf), TOLD },
    { SCMP_SYS(perf_event_open), TOLD },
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
        unsigned conditions = r->when[2].op ? 3 : r->when[1].op ? 2 : r->when[0].op ? 1 : 0;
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
