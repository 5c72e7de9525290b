/* plan_mode.h: the model's and the user's side of --permission-mode plan: the model is told of the
 * mode, and its answer is put to the user as a plan. The sandbox and the hook stage enforce it. */
#pragma once

#include "core/questions.h"
#include "run/answer.h"
#include "run/choices.h"

struct plan_mode {
    struct core *core;
    struct inbox *inbox;
    struct questions *questions;
    const struct session *session;
    struct choices *choices;
    struct intake *intake;
    struct result *result;

    bool told;      /* the context's last word on the mode is that it is on */
    bool looked;    /* that has been looked up in this run, */
    unsigned epoch; /* and in this epoch of the context */
    bool asked;
};

bool plan_mode_is_on(const struct core *core);
/* For a run that begins. */
void plan_mode_reset(struct plan_mode *p);
/* What the model has yet to be told of the mode, which then counts as told; or NULL. Static. */
const char *plan_mode_news(struct plan_mode *p);
/* A step, for an answer in plan mode. ANSWER_SENT_BACK if the user has approved it or said more. */
int plan_mode_offer(struct plan_mode *p);
