/* planner.h: up to three requests on the side (analysis, review, plan) give a plan, which is stored
 * as a reply and becomes the todo list. If they fail, the run goes on without. */
#pragma once

#include "run/intake.h"
#include "stages/model.h"

struct planner {
    struct core *core;
    const struct catalog *catalog;
    struct session *session;
    struct model *model;
    struct budget *budget;
    struct intake *intake;

    /* The three in the middle are the request that was last made, numbered as clients see them. */
    enum planner_state {
        PLANNER_IDLE,
        PLANNER_ANALYSIS,
        PLANNER_REVIEW,
        PLANNER_PLAN,
        PLANNER_STORED
    } state;
    bool forced;      /* the model may not answer that the task needs no plan */
    struct buf notes; /* what the earlier phases wrote */
};

void planner_reset(struct planner *p, bool forced);
enum progress planner_step(struct planner *p);
