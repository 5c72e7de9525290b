/* entry.h: starts one child under a policy. Runs in the warden. Private to this folder. */
#pragma once

#include <sys/resource.h>

#include "confine/plan/policy.h"
#include "proc/proc.h"

/* Starts with the first four set, and lasts as long as the process. */
struct entry {
    const struct policy *policy;
    int abi;
    int proxy_port;
    struct rlimit files; /* as it was before the warden raised it */
    bool nested;
};

/* Borrows streams. Returns the child's pid, and gives the caller *listener, on which the broker is
 * to serve it, or -1 if there is nothing to serve. */
pid_t entry_start(struct entry *e, const struct proc_spec *spec, const int streams[3],
                  int *listener, struct error *err);
