/* hooks.h: the hook stage's lifecycle events, and the calls that its plugins make. An event that
 * the stage does not want costs nothing. The two events of a call are in tools/calls.c. */
#pragma once

#include "record/lifecycle.h"
#include "stages/stages.h"

struct hooks {
    struct core *core;
    struct stages *stages;
    int64_t fired;            /* events so far */
    int64_t runs;             /* so far, which hooks know as turn_count */
    struct held_list relayed; /* those that the tool stage has yet to answer, and previews */
};

bool hooks_want(const struct hooks *h, enum event_id event);

/* Each of these fires its event if that is wanted. The verdict is then in stages_answer(). */
/* before_agent_start and input. True if it was fired. */
bool hooks_prompt(struct hooks *h, enum event_id event, struct span prompt);
/* turn_start and turn_end. */
void hooks_turn(struct hooks *h, enum event_id event, int64_t iteration, bool had_calls);
/* before_agent_end, or before_subagent_end. True if it was fired. */
bool hooks_agent_end(struct hooks *h, struct span response, int times_sent_back);
void hooks_message_end(struct hooks *h, struct span response);
/* The four session_ events. */
void hooks_session(struct hooks *h, enum event_id event, const char *reason);
/* Nothing waits for this one, and it has no verdict. name is the session's, or NULL. */
void hooks_notify(struct hooks *h, const char *reason, const char *name, struct span message);

/* Takes what the hook stage asks of the tool stage, a plugin's call or a preview, and the answer.
 * That goes back to the hook stage, and never to the session. */
bool hooks_relay(struct hooks *h, int stage, struct record r);
/* For when the tool stage has died. */
void hooks_fail_relayed(struct hooks *h, const struct error *why);
