/* attempt.h: one run of agent try: a supervisor in a temporary worktree, and then the check. */
#pragma once

#include "link/link.h"
#include "many/check.h"
#include "many/remote.h"
#include "worktree/worktree.h"

/* What the attempts share. */
struct trial {
    struct worktrees all; /* unlocked, but for a moment */
    struct setup setup;
    struct oid base;
    struct buf message; /* the user record */
    const char *check;  /* or NULL */
    int64_t seconds;    /* that it may take */
    double spent, most; /* most is 0 if there is no limit */
    double dearest;     /* that one request has cost */
    int requests;       /* that have been allowed, and whose cost is not yet known */
};

/* Starts as ATTEMPT_NONE, with name, which it owns, and perhaps model and remote. */
struct attempt {
    char *name;
    const char *model;
    struct remote remote;
    enum { ATTEMPT_UNSTARTED, ATTEMPT_WORKING, ATTEMPT_CHECKING, ATTEMPT_ENDED } state;
    const char *result; /* once it has ended: see agent-try(1) */
    bool stopped;
    enum { REQUEST_NONE, REQUEST_WANTED, REQUEST_ALLOWED } request;

    struct worktree tree;
    char *folder;
    struct link *loop;
    struct check check;
    jv outcome; /* the loop's result record */
    jv change;  /* as from merge_measure() */
    jv tests;   /* those of its altered files that are tests */
    struct buf trouble;
    double cost;
    int64_t began, took;
};

#define ATTEMPT_NONE                                                                               \
    { .tree = WORKTREE_NONE }

/* A failure to start ends the attempt, and is returned too. */
int attempt_start(struct attempt *a, struct trial *t, struct error *err);
void attempt_watch(struct attempt *a, struct waits *w);
/* After the wait. An attempt that ends is shelved, or removed if it changed nothing. */
void attempt_serve(struct attempt *a, struct trial *t);
/* Lets it make the request that it waits to: beside others while plenty of the budget is left, and
 * alone when not. Cancels it if nothing is left. */
void attempt_meter(struct attempt *a, struct trial *t);
void attempt_stop(struct attempt *a, struct trial *t);
/* Its record for --json. The caller owns it. */
jv attempt_record(const struct attempt *a);
void attempt_free(struct attempt *a);

static inline bool attempt_is_under_way(const struct attempt *a) {
    return a->state == ATTEMPT_WORKING || a->state == ATTEMPT_CHECKING;
}
