/* answer.h: what a reply without calls must pass before it ends the run. Each of these is a step;
 * one that returns ANSWER_SENT_BACK has told the model why it is to go on. */
#pragma once

#include "run/intake.h"
#include "run/result.h"
#include "tools/calls.h"

enum { ANSWER_SENT_BACK = DONE + 1, ANSWER_NEEDS_CHECK, ANSWER_OUTCOMES };

struct answer {
    struct core *core;
    struct hooks *hooks;
    struct session *session;
    struct intake *intake;
    struct calls *calls;
    struct result *result;

    unsigned todos_version; /* as the run began */
    bool has_worked;        /* the run has made a call that may change files */
    bool nudged;
    int misfits, hook_blocks;
    int idle_checks; /* that have failed with no call in between */
    bool hook_asked;
};

/* For a run that begins. */
void answer_reset(struct answer *a);
/* For each reply that has calls, once they have been begun. */
void answer_note_calls(struct answer *a);

/* An answer that leaves todos open, or only announces a step, is sent back once. */
int answer_check_finished(struct answer *a);
int answer_check_schema(struct answer *a);
/* The command of --until. After ANSWER_NEEDS_CHECK, run the calls, and then read the check. */
int answer_begin_check(struct answer *a);
int answer_read_check(struct answer *a);
int answer_ask_hook(struct answer *a);
/* Tells the user what the run has left open. */
void answer_warn_of_todos(const struct answer *a);
