/* Signals reach the session's processes and no others. These calls take only numbers, which the
 * caller cannot change behind our back, so they can be let through. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "base/mem.h"
#include "confine/broker/broker.h"
#include "confine/broker/denials.h"
#include "confine/kernel/landlock.h"
#include "os/process.h"

enum whose { NOBODYS, STRANGERS, SESSIONS, WARDENS };

static enum whose whose(const struct broker *b, pid_t pid) {
    struct kin kin;
    if (pid <= 0 || !tree_look_up(pid, &kin))
        return NOBODYS;
    for (pid_t self = getpid(); kin.parent != self;) {
        if (ledger_has(&b->ledger, LEDGER_WARDEN, (uint64_t)kin.parent))
            return SESSIONS;
        if (kin.parent <= 1 || !tree_look_up(kin.parent, &kin))
            return STRANGERS;
    }
    return WARDENS;
}

static long refuse(const struct request *r, pid_t pid, enum whose owner) {
    if (owner == NOBODYS)
        return -ESRCH;
    char number[16];
    snprintf(number, sizeof number, "%d", pid);
    denials_note(r->broker->denials, r->child, DENIED_PROCESS, number);
    return -EPERM;
}

/* For a group whose leader has gone or is not the session's; 1 stands for every process. */
static long signal_members(const struct request *r, pid_t group, int signal) {
    long result = -ESRCH;
    auto_mem struct kin *all = tree_all();
    for (const struct kin *k = all; k->pid; k++) {
        if (group == 1 ? k->pid == (pid_t)r->call.pid : k->group != group)
            continue;
        if (whose(r->broker, k->pid) >= SESSIONS && kill(k->pid, signal) == 0)
            result = 0;
        else if (result)
            result = -EPERM;
    }
    return result;
}

long broker_kill(struct request *r) {
    const struct broker *b = r->broker;
    pid_t target = request_int(r, 0);
    int signal = request_int(r, 1);
    bool own_group = target == 0;
    if (own_group)
        target = -getpgid((pid_t)r->call.pid);
    if (target == INT32_MIN || (own_group && target > 0))
        return -ESRCH;
    enum whose owner = whose(b, abs(target));
    if (target <= 0 && owner < SESSIONS)
        return signal_members(r, -target, signal);
    if (owner < SESSIONS)
        return signal ? refuse(r, target, owner) : owner == NOBODYS ? -ESRCH : -EPERM;
    /* Landlock stops a signal at the edge of the domain, and a session has several. The caller can
     * change its own group, so that one is never left to the kernel. */
    bool same_domain = target == (pid_t)r->call.pid || (owner == WARDENS && b->domains == 1);
    if (!own_group && (b->abi < ABI_SCOPES || same_domain))
        return REQUEST_PROCEED;
    return kill(target, signal) < 0 ? -errno : 0;
}

long broker_own_process(struct request *r) {
    enum whose owner = whose(r->broker, request_int(r, 0));
    return owner >= SESSIONS ? REQUEST_PROCEED : refuse(r, request_int(r, 0), owner);
}

/* fcntl(F_SETOWN), which says who gets SIGIO. */
long broker_signal_owner(struct request *r) {
    pid_t target = request_int(r, 2);
    if (target == 0)
        return REQUEST_PROCEED;
    enum whose owner = target == INT32_MIN ? NOBODYS : whose(r->broker, abs(target));
    return owner >= SESSIONS ? REQUEST_PROCEED : refuse(r, target, owner);
}
