/* checkpoint.h: the two checkpoints around a run, which the tool stage takes: one before the first
 * call that may change something, whoever serves it, and one at the end. A run that only talks or
 * reads has neither. */
#pragma once

#include "base/id.h"
#include "stages/stages.h"

struct checkpoint {
    struct core *core;
    struct stages *stages;
    struct id run; /* what the run's user records and its checkpoints are known by */
    enum {
        CHECKPOINT_UNTRIED,
        CHECKPOINT_BEGINNING,
        CHECKPOINT_OPEN,
        CHECKPOINT_ENDING,
        CHECKPOINT_OVER
    } state;
    bool blind;    /* the tool stage cannot see its own tools' changes as they happen */
    bool watching; /* it is to scan for changes that it cannot see */
};

bool checkpoints_offered(const struct stages *s);
/* Opens a checkpoint record for the tool stage, whose answer the next step finds in
 * stages_answer(). Add any more fields to the result, then call emit_end(). */
struct buf *checkpoint_ask(struct stages *s, const char *action);
/* Fails if that answer is a failure, or never came. */
int checkpoint_outcome(const struct stages *s, struct error *err);

/* For a run that begins. */
void checkpoint_reset(struct checkpoint *c, bool wanted);
/* Steps. If a checkpoint cannot be taken, the user is told and the run goes on. */
enum progress checkpoint_begin(struct checkpoint *c);
enum progress checkpoint_end(struct checkpoint *c);
/* These go round a reply's calls. unconfined says that something outside the sandbox will run. */
void checkpoint_watch(struct checkpoint *c, bool unconfined);
void checkpoint_unwatch(struct checkpoint *c);
