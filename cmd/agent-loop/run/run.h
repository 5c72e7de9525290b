/* run.h: from a user's message to the result record. The table in run.c is the whole of it. */
#pragma once

#include "run/answer.h"
#include "run/choices.h"
#include "run/compaction.h"
#include "run/plan_mode.h"
#include "run/planner.h"
#include "run/result.h"
#include "stages/checkpoint.h"
#include "tools/calls.h"

struct run {
    /* What its steps set going. */
    struct core *core;
    struct inbox *inbox;
    struct stages *stages;
    struct choices *choices;
    struct session *session;
    struct model *model;
    struct hooks *hooks;
    struct budget *budget;
    struct checkpoint *checkpoint;
    struct intake *intake;
    struct planner *planner;
    struct compaction *compaction;
    struct calls *calls;
    struct answer *answer;
    struct plan_mode *plan_mode;

    int state; /* a row of the table */
    bool wants_plan;
    struct result result;
    struct {
        int64_t number; /* from 0 */
        bool open;      /* turn_start has fired, and turn_end has not */
        bool asked;     /* a request is out, or its reply is not yet stored */
        bool had_calls;
    } turn;
    struct { /* how often in a row each thing has gone wrong */
        int empty_replies, cut_calls;
    } tries;
};

/* Takes message. */
void run_begin(struct run *r, struct held *message);
enum progress run_step(struct run *r);
/* Once that is DONE: sends the result. */
void run_finish(struct run *r);
