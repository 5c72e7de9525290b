/* syscalls.h: the seccomp filter: what is refused outright, and what goes to the broker. */
#pragma once

#include "base/error.h"

/* The same on every architecture, and newer than some distributions' headers. */
enum {
    NR_FCHMODAT2 = 452,
    NR_SETXATTRAT = 463,
    NR_REMOVEXATTRAT = 466,
    NR_FILE_SETATTR = 469,
};

struct filter_kind {
    int abi;     /* Landlock's: the filter covers what that lacks */
    bool sealed; /* no sockets at all */
    bool nested; /* the kernel allows one broker, and it is somebody else's */
    bool lone;   /* no other child belongs to its session */
};

/* Appends the BPF program. */
int syscalls_compile(struct filter_kind kind, struct buf *program, struct error *err);
/* Bare system calls. Returns the broker's descriptor, or 0 if nested, or -1 with errno, which is
 * EBUSY under another broker. */
int syscalls_enter(struct span program, bool nested);
