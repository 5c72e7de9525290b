/* verdict.h: what filter.gen.c leaves for syscalls.c to decide. Private to this folder. */
#pragma once

#include <linux/seccomp.h>

/* A verdict is an errno, 0 to pretend success, or one of these. They differ when nested. */
enum {
    BROKER = 255,     /* then it is left to the outer sandbox */
    NETWORK = 254,    /* then it is refused, as it is for a plugin */
    SESSION = 253,    /* as BROKER, unless Landlock can do it all since there is one domain */
    READS = 252,      /* as BROKER if a permission rule denies files, and else allowed */
    TCP = 251,        /* as NETWORK, but when nested it is left to Landlock's port rules */
    BARE_READS = 250, /* as BROKER, but allowed for a plugin */
    NODE_READS = 249, /* as READS, but as BROKER for Yarn's sake too */
    TOLD = 248,       /* the broker refuses it and says why; when nested it is only refused */
};

/* Added to an ABI: from that one on the call goes to the broker, and is not simply allowed. */
enum { ELSE_BROKER = 0x80 };

/* Stands for the action, for a verdict that holds below that Landlock ABI, or always if it is 0. */
#define VERDICT_BLANK(verdict, below_abi)                                                          \
    (SECCOMP_RET_TRACE | (__u32)((below_abi) << 8 | (verdict)))
