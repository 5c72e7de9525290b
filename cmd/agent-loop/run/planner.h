/* planner.h: --plan. Up to two requests on the side (analysis, review) say whether a plan is
 * needed. If so the model is told to read and then to write one, in ordinary turns, and that reply
 * becomes the todo list. If the first two fail, the run goes on without. */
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

    /* The last three are the phase that was last begun, numbered as clients see them. */
    enum planner_state { PLANNER_IDLE, PLANNER_ANALYSIS, PLANNER_REVIEW, PLANNER_PLAN } state;
    bool forced;      /* the model may not answer that the task needs no plan */
    struct buf notes; /* what the earlier phases wrote */
};

void planner_reset(struct planner *p, bool forced);
/* Once this is DONE, the state is PLANNER_PLAN if the next answer is to be the plan. */
enum progress planner_step(struct planner *p);
/* Takes that answer, and tells the model to carry it out. */
void planner_adopt(struct planner *p, struct span plan);
