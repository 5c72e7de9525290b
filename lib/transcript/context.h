/* context.h: what the model sees, folded from records: the last summary and the messages since, as
 * compactions and rewinds leave them, with what the whole session has cost. No I/O. */
#pragma once

#include "record/types.h"
#include "transcript/totals.h"

struct context_message {
    enum record_type type; /* RECORD_USER, RECORD_ASSISTANT or RECORD_TOOL_RESULT */
    struct record record;  /* it stays where it is until the message is taken away */
    struct spend spend;
    int64_t tokens; /* see context_estimate() */
};

/* Starts as { 0 }. */
struct context {
    bool borrows;       /* the records will outlive it, and need no copy */
    struct buf summary; /* a raw string, or empty */
    struct context_message *messages;
    size_t count;
    unsigned epoch;              /* changes whenever messages or the summary are taken away */
    struct spend carried, total; /* of what was compacted away, and of the whole session */

    /* The provider's own figure for the prompt and the first so many messages; or 0. */
    int64_t measured;
    size_t measured_count;
};

/* Takes a message, a compaction or a rewind, and ignores any other record. */
void context_take(struct context *c, struct record r);
/* An estimate of one message, worked out once. */
int64_t context_estimate(struct context *c, size_t index);
/* The size of the next request, whose prompt and tools take that many bytes: measured as far as the
 * provider has told, and estimated for the rest. */
int64_t context_size(struct context *c, size_t prompt_bytes);
/* Empties c, which can be used again. */
void context_clear(struct context *c);

#define auto_context __attribute__((cleanup(context_clear)))

/* Whether a reply with that raw "stop" was broken off. Its calls never run. */
static inline bool reply_is_broken(struct span stop) {
    return raw_is(stop, "error") || raw_is(stop, "cancelled");
}
