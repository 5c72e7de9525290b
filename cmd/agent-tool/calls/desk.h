/* desk.h: the calls that are under way, and the runners that serve them. A call starts as soon as
 * that cannot change the outcome of running them all in the order in which they came. */
#pragma once

#include "calls/job.h"
#include "calls/runner.h"
#include "confine/git/keeper.h"

enum { DESK_RUNNERS = 32 };

struct seat {
    struct link *runner; /* NULL if the seat is empty */
    struct confine *confine;
    bool unconfined;
    bool lasting;
    struct job *job;  /* NULL while it is idle */
    int64_t deadline; /* for heeding a cancel */
    int64_t overdue;  /* when a runner that is silent past its call's timeout is given up */
    uint64_t layout;  /* confine_layout(), when the runner started */
};

/* Starts as { 0 }. Fill in setup, and then call desk_configure(). */
struct desk {
    struct setup setup;
    bool whole, deltas; /* see tool.h */
    bool live;          /* tool_start is sent, and results come as soon as they are ready */
    struct buf out;     /* records to send on; the owner empties it */

    struct confine *confine;
    struct confine *granted; /* confine with the stored grants; NULL until it is needed */
    struct keeper keeper;
    struct confine **retired; /* of earlier settings, under which background jobs still run */
    size_t retired_count;
    struct link **parked; /* runners that have lost their seats, and whose terminals live on */
    size_t parked_count;
    char *session_id; /* to which those and the seated ones belong, or NULL */
    struct job *first, *last;
    struct seat seats[DESK_RUNNERS];
    size_t seat_count;
};

/* Takes up setup, which has changed. The desk must be idle. */
void desk_configure(struct desk *d);
/* Ends every runner, and all that tools started. */
void desk_free(struct desk *d);

#define auto_desk __attribute__((cleanup(desk_free)))

void desk_add(struct desk *d, struct record call);
/* Queues a record that is not ours, to go out after the results of the calls before it. */
void desk_pass(struct desk *d, struct record r);
void desk_cancel(struct desk *d);
void desk_answer(struct desk *d, struct record answer);
/* Refuses what waits for an answer, now that none can come. */
void desk_stop_asking(struct desk *d);
/* Starts a runner ahead of a call that is about to come, unless there has been one. */
void desk_warm_up(struct desk *d);
/* Starts what may start. */
void desk_advance(struct desk *d);
/* The next job that is done, which the caller owns; or NULL. */
struct job *desk_take(struct desk *d);

/* Sleeps until a runner or something in w has news, and serves the runners. */
void desk_wait(struct desk *d, struct waits *w);
