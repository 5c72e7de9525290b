/* compaction.h: takes the older messages out of the context: by a clearing when clearing/policy.h
 * says so, and by a summary when it does, when the window is full or when the user asks. Nothing
 * changes until that is stored, so a failure leaves the history whole. */
#pragma once

#include "stages/hooks.h"
#include "stages/model.h"

struct compaction {
    struct core *core;
    struct session *session;
    struct model *model;
    struct hooks *hooks;

    enum { COMPACTION_IDLE, COMPACTION_ASK, COMPACTION_READ, COMPACTION_ANNOUNCE } state;
    struct span focus; /* a raw string: what the user wants the summary to dwell on */
    const char *reason;
    size_t cut;         /* how many messages the summary stands for */
    int64_t transcript; /* the tokens of them that the summary's request may hold */
    int64_t room_for_words, room_to_carry; /* tokens: see clearing/standins.h */
    int shrinks;                           /* of that, after the request overflowed */
    int tries;                             /* since a reply last came with room to spare */
    bool failed;                           /* so the threshold is ignored for the rest of the run */
};

/* At the start of an activity. focus is borrowed for as long as that lasts, and may be missing. */
void compaction_reset(struct compaction *c, struct span focus);

/* Each of these is a step, to be taken until it is DONE. */
enum progress compaction_clear(struct compaction *c);
enum progress compaction_if_needed(struct compaction *c);
/* Fails with the model's error if it cannot make room. */
enum progress compaction_after_overflow(struct compaction *c);
enum progress compaction_on_request(struct compaction *c);
/* Sends the clients a summary of all since the user's message from, and changes nothing. */
enum progress compaction_recap(struct compaction *c, struct span from);
