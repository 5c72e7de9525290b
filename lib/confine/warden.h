/* warden.h: the process that starts confined children, brokers for them, and outlives its parent
 * just long enough to end them. It is their ancestor because only an ancestor inherits orphans, and
 * under Yama only an ancestor may read a caller's arguments. Private to this folder. */
#pragma once

#include "confine/broker/ledger.h"
#include "confine/plan/policy.h"
#include "journal/recorder.h"
#include "proc/proc.h"

/* All borrowed. */
struct warden_spec {
    struct policy *policy;
    int abi;
    struct ledger ledger;
    int denials;
    const struct proc_spec *first; /* its streams are the warden's own */
    int report;                    /* a pipe for the first child */
    int requests; /* for more children; if -1, the warden leaves after its last descendant */
    struct recorder_spec journal;
    int asking; /* see broker/asking.h */
};

/* A child's report pipe gives this, and later its status as an int. */
struct started {
    pid_t pid; /* -1 on failure */
    struct error err;
};

/* Comes in a parcel with the three streams and the report pipe. */
struct child_request {
    size_t words, variables;
    bool own_session;
    char text[]; /* argv, env and cwd, each string with its NUL */
};

enum { WARDEN_REQUEST_MAX = 128 * 1024 };

/* The body of a forked process. SIGTERM makes it pass that on, kill what is left after
 * CONFINE_GRACE_MS, and leave. */
int warden_run(void *spec);
