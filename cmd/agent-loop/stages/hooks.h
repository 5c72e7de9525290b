/* hooks.h: the hook stage's lifecycle events, and what its plugins send unasked. An event that the
 * stage does not want costs nothing. The two events of a call are in run/calls.c. */
#pragma once

#include "machine/job.h"
#include "record/lifecycle.h"

struct hooks {
    bool wanted[EVENT_COUNT];
    int64_t number;
    struct buf plugins; /* the raw list from its ready record, for the catalog */
};

bool hooks_want(const struct machine *m, enum event_id event);

/* Each of these names the job's next step, which finds any verdict in job_answer(). */
/* before_agent_start and input. Only if the event is wanted. */
void hooks_prompt(struct machine *m, enum event_id event, struct span prompt, step *then);
/* turn_start and turn_end. */
void hooks_turn(struct machine *m, enum event_id event, bool had_calls, step *then);
void hooks_message_end(struct machine *m, struct span response, step *then);
/* The four session_ events. */
void hooks_session(struct machine *m, enum event_id event, const char *reason, step *then);

void hooks_ready(struct machine *m, struct record ready);
bool hooks_take(struct machine *m, struct record r);
