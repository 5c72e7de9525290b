/* activity.h: the loop does one thing at a time: a run, a compaction, the opening of a session.
 * Each command in the inbox is one such activity, and is taken step by step until it is done or
 * fails. */
#pragma once

#include "commands/status.h"
#include "commands/undo.h"
#include "run/run.h"

struct activity {
    struct core *core;
    struct inbox *inbox;
    struct stages *stages;
    const struct catalog *catalog;
    struct session *session;
    struct hooks *hooks;
    struct model *model;
    struct choices *choices;
    struct status *status;
    struct intake *intake;
    struct run *run;
    struct compaction *compaction;
    struct undo *undo;

    const struct activity_kind *kind; /* NULL while there is none */
    struct held *command;             /* the one that it serves, or NULL */
    int steps;                        /* how far a short one has come */
    int exit_status;                  /* of the last */
};

/* Whether r is a command that belongs in the inbox. */
bool activity_serves(struct record r);
bool activity_is_run(const struct activity *a);

/* These three are only for when there is none. */
/* Opens the session that the raw object names. */
void activity_boot(struct activity *a, struct span open);
/* Begins the next, if there is one. */
bool activity_next(struct activity *a);
/* Tells the hooks that the session is being left. */
void activity_shut_down(struct activity *a);

/* Only while nothing is awaited. Returns false if it is blocked. */
bool activity_step(struct activity *a);
/* Reports a failure that no activity has, such as a stage's death while idle. */
void activity_report_stray_failure(struct activity *a);
