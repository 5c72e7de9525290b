/* landlock.h: a policy's rules for files, as a Landlock ruleset. */
#pragma once

#include "confine/plan/policy.h"

/* The first ABI with each feature that we use. */
enum {
    ABI_REFER = 2,
    ABI_TRUNCATE = 3,
    ABI_TCP = 4,
    ABI_IOCTL = 5,
    ABI_SCOPES = 6,
    ABI_UNIX = 9,
    ABI_UDP = 10,
};

/* The kernel's, or AGENT_LANDLOCK_ABI if that is lower. 0 if there is no Landlock. */
int landlock_abi(void);

/* Returns the ruleset's descriptor, which the caller owns. Makes the writable folders that are
 * missing. streams are the child's, which it may open again as /dev/stdout and the like. */
int landlock_build(const struct policy *p, int abi, const int streams[3], struct error *err);

/* For a child that no broker of ours connects for: lets it reach the proxy's port, the granted
 * ones, and those that the kernel hands out and nobody listens on yet. A rule names no address. */
void landlock_allow_ports(int ruleset, const struct policy *p, int proxy_port);

/* These are safe after a vfork, and fail with errno. */
/* Adds this process's own folder in /proc, which runtimes read. */
int landlock_allow_self(int ruleset);
int landlock_enter(int ruleset);
/* Enters a domain that forbids nothing more, from which the one above cannot be traced. */
int landlock_step_down(void);
