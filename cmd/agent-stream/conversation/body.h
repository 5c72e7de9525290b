/* body.h: a conversation as the body of a request that no vendor refuses: turns alternate, every
 * call has one result and a valid id of its own, and failed replies are gone. Messages are encoded
 * once and their bytes kept, and the same conversation always gives the same bytes. */
#pragma once

#include "conversation/conversation.h"
#include "provider/fault.h"
#include "wire/wire.h"

/* Starts as { 0 }. */
struct body {
    struct span *parts; /* in order, they are the body */
    size_t part_count;
    struct buf head;
    struct pieces items; /* it borrows from the conversation's messages, and from made */
    char **made;         /* ids and texts that stand in for the conversation's */
    size_t made_count;
    size_t encoded; /* how many messages items holds */
    unsigned epoch;
    jv ids;              /* an object, whose keys are the ids of the calls in items */
    size_t earlier_mark; /* where the turn before the last ends, if that needs a cache mark */
    size_t settled_mark, settled_before_mark; /* where the turns end that hold those stand-ins */
    size_t thinking_from;                     /* the messages before it go without their thinking */
    /* For each cause, the messages before this one go without what the provider refused. */
    size_t left_out_until[CAUSE_COUNT];
    bool holds[CAUSE_COUNT];
    unsigned unrecorded; /* the bits of those causes that no reply names in its left_out yet */
};

/* Brings b up to date with h. Its parts hold until either changes. */
void body_build(struct body *b, const struct conversation *h, struct preamble preamble);
/* Leaves that out of the messages so far. False if they hold none of it. */
bool body_leave_out(struct body *b, enum fault_cause cause);
/* Writes the member of the next reply by which later runs know to leave out the same. */
void body_emit_left_out(struct buf *out, const struct body *b);
/* Also for when the target has changed: b can be used again. */
void body_free(struct body *b);

#define auto_body __attribute__((cleanup(body_free)))
