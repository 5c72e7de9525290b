/* landlock.h: a policy's rules for files, as a Landlock ruleset. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "confine/plan/policy.h"

/* The first ABI with each feature that we use. */
enum {
    ABI_REFER = 2,
    ABI_TRUNCATE = 3,
    ABI_TCP = 4,
    ABI_IOCTL = 5,
    ABI_SCOPES = 6,
    ABI_UNIX = 9,
};

/* The kernel's, or AGENT_LANDLOCK_ABI if that is lower. 0 if there is no Landlock. */
int landlock_abi(void);

/* Hiding a file takes a rule for each of its neighbours, and adding those takes longer than making
 * the child. So a thread adds the most of them meanwhile. Starts as { .fd = -1 }, and stays put. */
struct ruleset {
    int fd;
    uint64_t handled;
    const struct policy *policy;
    const char *aside; /* the readable folder that is left to the thread */
    pthread_t thread;
    bool busy;
    sem_t whole;
};

/* Makes the writable folders that are missing. streams are the child's, which it may open again
 * as /dev/stdout and the like. Borrows p until landlock_settle(). */
int landlock_build(struct ruleset *r, const struct policy *p, int abi, const int streams[3],
                   struct error *err);
/* Waits for the thread. Call it before a fork, though not before a vfork. */
void landlock_settle(struct ruleset *r);
void landlock_free(struct ruleset *r);

#define auto_ruleset __attribute__((cleanup(landlock_free)))

/* These are safe after a vfork, and fail with errno. */
/* Adds this process's own folder in /proc, which runtimes read. */
int landlock_allow_self(const struct ruleset *r);
/* Waits until it is whole. */
int landlock_enter(struct ruleset *r);
/* Enters a domain that forbids nothing more, from which the one above cannot be traced. */
int landlock_step_down(void);
