/* syscalls.h: the seccomp filter. filter.gen.c lists what it refuses, and what goes to the broker.
 */
#pragma once

#include <stdbool.h>

/* The same on every architecture, and newer than some distributions' headers. */
enum {
    NR_FCHMODAT2 = 452,
    NR_SETXATTRAT = 463,
    NR_REMOVEXATTRAT = 466,
    NR_FILE_SETATTR = 469,
};

/* An option of prctl() that only the broker knows: see confine_mark_call(). */
enum { PR_CALL_MARK = 0x43414c4c };
/* Likewise, for confine_waited_ms(). */
enum { PR_WAITED = PR_CALL_MARK + 1 };

struct filter_kind {
    int abi;           /* Landlock's: the filter covers what that lacks */
    bool sealed;       /* no sockets at all */
    bool nested;       /* the kernel allows one broker, and it is somebody else's */
    bool lone;         /* no other child belongs to its session */
    bool checks_reads; /* the broker hears of every file that is opened */
    bool node_reads;   /* or of those that are opened as Node does: see broker/yarn.h */
};

/* Bare system calls. Returns the broker's descriptor, or 0 if nested, or -1 with errno, which is
 * EBUSY under another broker. */
int syscalls_enter(struct filter_kind kind);
/* Whether that is so. */
bool syscalls_are_brokered(void);
