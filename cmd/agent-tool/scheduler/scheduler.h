/* scheduler.h: the calls that are under way, and the runners that serve them. A call starts as soon
 * as that cannot change the outcome of running them all in the order in which they came. */
#pragma once

#include "confine/questions.h"
#include "files/dotenv.h"
#include "scheduler/endings.h"
#include "scheduler/pending.h"
#include "scheduler/runner.h"

enum { SCHEDULER_RUNNERS = 32 };

struct slot {
    struct link *runner; /* NULL if the slot is empty */
    struct confine *confine;
    bool unconfined;
    bool lasting;         /* it has started a terminal, which ends when it does */
    struct pending *call; /* NULL while it is idle */
    pid_t job;            /* the command that it stays with between calls, or 0 */
    int64_t deadline;     /* for heeding a cancel */
    int64_t overdue;      /* when a runner that is silent past its call's timeout is given up */
    uint64_t layout;      /* confine_layout(), when the runner started */
    size_t masks_sent, seen_sent; /* how much of those records the runner has had */
};

/* Starts as { 0 }. Fill in setup, and then call scheduler_configure(). */
struct scheduler {
    struct setup setup;
    bool whole, deltas; /* see tool.h */
    bool live;          /* tool_start is sent, and results come as soon as they are ready */
    struct buf out;     /* records to send on; the owner empties it */
    struct masks masks; /* the owner may add to these two */
    struct buf seen;    /* the session's seen records */
    struct dotenv dotenv;

    struct confine *confine;
    struct confine *granted; /* confine with the stored grants; NULL until it is needed */
    jv typed_paths;          /* which the user has named in this session, and tools may read */
    bool told_withheld;
    jv told_folders;              /* see context/nested.h */
    const struct context *loaded; /* borrowed: what the prompt holds; or NULL */
    struct endings endings;
    unsigned replies;      /* assistant records that have been passed on */
    unsigned failed_reply; /* the last of them in which a change failed, or 0 */
    struct questions questions;
    struct confine **retired; /* of earlier settings, under which background jobs still run */
    size_t retired_count;
    struct link **kept; /* runners that have lost their slots, and whose terminals live on */
    size_t kept_count;
    char *session_id;  /* to which all terminals belong, or NULL */
    pid_t stopped_job; /* the last that was told to end */
    struct pending *first, *last;
    struct slot slots[SCHEDULER_RUNNERS];
    size_t slot_count;
};

/* Takes up setup, which has changed. The scheduler must be idle. */
void scheduler_configure(struct scheduler *d);
/* Ends every runner, and all that tools started. */
void scheduler_free(struct scheduler *d);

#define auto_scheduler __attribute__((cleanup(scheduler_free)))

/* r is a tool_call or a preview. */
void scheduler_add(struct scheduler *d, struct record r);
/* Queues a record that is not ours, to go out after the results of the calls before it. */
void scheduler_pass(struct scheduler *d, struct record r);
void scheduler_cancel(struct scheduler *d);
void scheduler_answer(struct scheduler *d, struct record answer);
/* Refuses what waits for an answer, now that none can come. */
void scheduler_stop_asking(struct scheduler *d);
/* Lets tools read the paths in text that the user typed, if it is not absent. Returns what calls
 * now run under, lent, or NULL. */
struct confine *scheduler_allow_typed(struct scheduler *d, struct span text, struct error *err);
/* Starts what may start. */
void scheduler_advance(struct scheduler *d);
/* The next call that is done, which the caller owns; or NULL. */
struct pending *scheduler_take(struct scheduler *d);

/* Sleeps until a runner or something in w has news, and serves the runners. */
void scheduler_wait(struct scheduler *d, struct waits *w);
