/* subagents.h: spawn_agent. A subagent is another agent-loop, given its parent's settings narrowed
 * by a profile. It spends from its parent's budget, and asks its questions through its parent. */
#pragma once

#include "core/budget.h"
#include "core/questions.h"

extern const char *const spawn_tool; /* its tool record */

struct subagent {
    struct subagent *next;
    struct buf call_id; /* a raw string */
    struct peer *peer;  /* NULL once it has ended */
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
    struct subagent *first;
};

int subagents_start(struct subagents *all, struct span call_id, jv input, struct error *err);
/* NULL if it has ended. */
struct subagent *subagents_find(const struct subagents *all, const struct peer *p);
/* Either may end s. The first says whether clients are to see the record. */
bool subagents_take(struct subagents *all, struct subagent *s, struct record r);
void subagents_gone(struct subagents *all, struct subagent *s, const char *how);
/* Frees s. */
void subagents_remove(struct subagents *all, struct subagent *s);

/* Lets those that wait make their next request: together while plenty of the budget is left, and
 * one at a time when not. Fails the activity if nothing is left. */
void subagents_share_budget(struct subagents *all);
/* Stops those whose time is up. Returns when the next one's is, or CLOCK_NEVER. */
int64_t subagents_check_time(struct subagents *all);
void subagents_stop(struct subagents *all, bool by_force);
