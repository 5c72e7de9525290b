/* subagents.h: spawn_agent. A subagent is another agent-loop, given its parent's settings narrowed
 * by a profile. It spends from its parent's budget, and asks its questions through its parent.
 * The parent keeps what it stored, so a new process can go on from there. */
#pragma once

#include "core/budget.h"
#include "core/questions.h"
#include "stages/session.h"
#include "tools/trail.h"

enum { MOST_SUBAGENTS = 8 }; /* at once */

extern const char *const spawn_tool; /* its tool record */

struct subagent {
    struct subagent *next;
    int64_t number;     /* by which the model knows it */
    jv role;            /* the input of the call that first started it */
    char *worktree;     /* the name of the one that it works in, or NULL */
    bool concluded;     /* it has given its result, and has yet to shelve that worktree */
    struct buf history; /* the records that it has stored, a line each */

    /* Since it was last started. */
    struct buf call_id; /* a raw string: the call that started it, or waits for it */
    bool awaited;       /* that call has no result yet */
    bool unreported;    /* the model has yet to be told how it ended */
    struct peer *peer;  /* NULL once it has ended */
    jv settings;
    struct trail trail;
    int64_t deadline, checked;
    bool asking; /* it has a question open, so its time stands still */
    bool late;   /* it has been told to stop for lack of time */
    enum { REQUEST_NONE, REQUEST_WANTED, REQUEST_ALLOWED } request;
    struct spend spend;

    /* Once it has ended: what the model is told. */
    struct buf report;
    bool failed;
    struct buf needs; /* a raw string, if it failed for want of somebody to ask */
};

struct subagents {
    struct core *core;
    struct budget *budget;
    struct questions *questions;
    const struct session *session;
    struct subagent *first;
    int64_t last_number;
};

/* Serves a call. Returns the subagent that it starts, continues or waits for, which is lent, and is
 * awaited unless it is to work in the background. It may have ended already. */
struct subagent *subagents_call(struct subagents *all, struct span call_id, jv input,
                                struct error *err);
size_t subagents_running(const struct subagents *all);
/* NULL if it has ended. */
struct subagent *subagents_find(const struct subagents *all, const struct peer *p);
/* Either may end s. The first says whether clients are to see the record. */
bool subagents_take(struct subagents *all, struct subagent *s, struct record r);
void subagents_gone(struct subagents *all, struct subagent *s, const char *how);
/* For another session, and at the end. None may be running. */
void subagents_forget(struct subagents *all);

/* Lets those that wait make their next request: together while plenty of the budget is left, and
 * one at a time when not. Fails the activity if nothing is left. */
void subagents_share_budget(struct subagents *all);
/* Stops those whose time is up. Returns when the next one's is, or CLOCK_NEVER. */
int64_t subagents_check_time(struct subagents *all);
void subagents_stop(struct subagents *all, bool by_force);
/* Stops those that may do more than the settings now allow. */
void subagents_confine(struct subagents *all);
