/* gate.h: the queue of calls, results and events on their way through the user's policy. They
 * leave in the order in which they came, except that under a supervisor a result does not wait
 * behind a call, which may be waiting for the user. */
#pragma once

#include "event/event.h"
#include "hooks/hook.h"
#include "plugins/plugins.h"
#include "rules/rule.h"

struct lane {
    struct job *first, *last;
};

/* Starts with the first two set, which it borrows. */
struct gate {
    struct context *context;
    struct plugins *plugins;
    struct hooks hooks;
    struct rules rules;
    struct lane calls, results;
    struct lane notifications; /* which must pass a call that waits for an answer */
    jv inputs;                 /* by id, of the calls whose results are yet to come */
};

/* Reads the context's settings, again if need be. The gate must be idle. */
int gate_configure(struct gate *g, struct error *err);
/* Compiles every filter now, to find the faulty ones. */
int gate_compile(struct gate *g, struct error *err);
bool gate_wants(const struct gate *g, enum event_id event);

/* These copy the record. */
void gate_call(struct gate *g, struct record call);
void gate_result(struct gate *g, struct record result);
void gate_event(struct gate *g, struct record hook);
/* A record that is not ours, and only keeps its place. */
void gate_pass(struct gate *g, struct record other);
/* An answer, or the previewed record that a question waits for. */
void gate_answer(struct gate *g, struct record answer);
/* Closes all that is queued. Nothing gets through that a hook has yet to see. */
void gate_cancel(struct gate *g);

/* Goes as far as it can without waiting. */
void gate_advance(struct gate *g);
void gate_watch(const struct gate *g, struct waits *w);
bool gate_idle(const struct gate *g);
void gate_free(struct gate *g);
