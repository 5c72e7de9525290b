#include "confine/kernel/syscalls.h"

#include <errno.h>
#include <linux/filter.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/mem.h"
#include "confine/kernel/landlock.h"
#include "confine/kernel/verdict.h"

enum { WAIT_KILLABLE = 1 << 5 }; /* SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, from Linux 5.19 */

static const struct sock_filter compiled[] = {
#include "confine/kernel/filter.inc"
};

static __u32 action_of(__u32 blank, struct filter_kind kind) {
    int verdict = (int)(blank & 0xff), below_abi = (int)(blank >> 8 & 0x7f);
    if (blank >> 8 & ELSE_BROKER && kind.abi >= below_abi)
        return kind.nested ? SECCOMP_RET_ALLOW : SECCOMP_RET_USER_NOTIF;
    if ((below_abi && kind.abi >= below_abi) ||
        (verdict == SESSION && kind.lone && kind.abi >= ABI_SCOPES))
        return SECCOMP_RET_ALLOW;
    if ((verdict == READS || (verdict == BARE_READS && kind.sealed) ||
         (verdict == NODE_READS && !kind.node_reads)) &&
        !kind.checks_reads)
        return SECCOMP_RET_ALLOW;
    if (verdict == TCP && kind.nested && !kind.sealed && kind.abi >= ABI_TCP)
        return SECCOMP_RET_ALLOW;
    if (verdict == TOLD && kind.nested)
        return SECCOMP_RET_ERRNO | EPERM;
    if ((verdict == NETWORK || verdict == TCP) && (kind.nested || kind.sealed))
        return SECCOMP_RET_ERRNO | EACCES;
    if (verdict < TOLD)
        return SECCOMP_RET_ERRNO | (__u32)verdict;
    return kind.nested ? SECCOMP_RET_ALLOW : SECCOMP_RET_USER_NOTIF;
}

int syscalls_enter(struct filter_kind kind) {
    struct sock_filter steps[COUNT_OF(compiled)];
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        steps[i] = compiled[i];
        if (steps[i].code == (BPF_RET | BPF_K) &&
            (steps[i].k & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_TRACE)
            steps[i].k = action_of(steps[i].k, kind);
    }
    struct sock_fprog code = { COUNT_OF(steps), steps };
    /* Before Linux 5.16, a filter would otherwise switch on mitigations that slow a build. */
    unsigned long flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    if (!kind.nested) {
        flags |= SECCOMP_FILTER_FLAG_NEW_LISTENER;
        long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE, &code);
        if (fd >= 0 || errno != EINVAL)
            return (int)fd;
    }
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &code);
}

/* A filter belongs to its thread, and ends with it. */
static void *try_listener(void *refused) {
    struct sock_fprog code = { 1,
                               &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    auto_fd int fd =
        (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &code);
    *(bool *)refused = fd < 0;
    return NULL;
}

bool syscalls_are_brokered(void) {
    pthread_t thread;
    bool refused = false;
    if (prctl(PR_GET_SECCOMP) != 0 && pthread_create(&thread, NULL, try_listener, &refused) == 0)
        pthread_join(thread, NULL);
    return refused;
}
