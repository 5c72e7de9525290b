/* runaway.h: ends a command that has too many processes or too much memory. It runs in the warden,
 * and needs no cgroup. Private to this folder. */
#pragma once

#include <sys/resource.h>

#include "confine/broker/broker.h"

enum { RUNAWAY_CHECK_MS = 250 };

/* Between two checks, this is what holds a fork bomb of an ordinary user's. */
struct rlimit runaway_process_limit(const struct policy *p);
/* Has the kernel pick that process and its children first, if memory runs out between checks. */
void runaway_volunteer(pid_t pid);
/* Ends the heaviest group of our descendants if they are past a limit, but never spared. Returns
 * when to check again. */
int64_t runaway_check(const struct broker *b, pid_t spared);
