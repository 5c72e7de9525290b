/* calls.h: the calls of one reply. Each goes through the start hook, its tool and the end hook,
 * and gets exactly one result, whatever dies or is cancelled on the way. */
#pragma once

#include "machine/held.h"
#include "machine/job.h"
#include "tools/spawn.h"

struct call {
    enum {
        CALL_WAITING,
        CALL_AT_START_HOOK,
        CALL_CLEARED,
        CALL_RUNNING,
        CALL_AT_END_HOOK,
        CALL_ENDED,
        CALL_STORED,
    } state;
    struct buf id;   /* a raw string */
    struct buf line; /* the tool_call record, as the start hook left it */
    int route;
    bool together; /* it may overlap with others of which that is true */
    bool started;  /* its tool has said so */
    bool failed;
    struct held_list output; /* its latest tool_delta and subagent events, for late clients */
    size_t output_size;
    struct child child;
};

struct calls {
    struct call *all;
    size_t count;
    uint64_t digest; /* of their names and inputs */
    step *then;
};

/* Takes on the calls of the stored reply. released holds what the stream stage made of each:
 * a tool_call, or a tool_result if it cannot run. */
void calls_begin(struct machine *m, struct held_list *released, step *then);
/* After a failure: fails what has not begun, and waits for the rest. */
void calls_wind_up(struct machine *m, step *then);
/* Stores a result for each call of the last reply that has none. */
void calls_repair(struct machine *m, const char *message);
bool calls_all_failed(const struct calls *c);

/* For the supervisor's own tools. details is a raw object, or missing. */
void call_finish(struct machine *m, struct call *call, bool is_error, const char *content,
                 struct span details);
/* Shows an event of a running call. */
void call_show(struct machine *m, struct call *call, struct span line);

bool calls_take(struct machine *m, int stage, struct record r);
void calls_stored(struct machine *m, struct record result);
void calls_stage_lost(struct machine *m, int stage, const struct error *why);
/* Asks whoever holds a call to stop; kills whoever still does. */
void calls_cancel(struct machine *m);
void calls_kill(struct machine *m);
/* Appends the events of the calls that have no stored result. */
void calls_replay(struct buf *out, const struct machine *m);
/* Once they have all ended. */
void calls_forget(struct calls *c);
void calls_free(struct calls *c);
