/* context.h: what the model sees, folded from records: the last summary, the stand-ins and the
 * messages since, as cuts and rewinds leave them, with what the whole session has cost. A cut is a
 * clearing or a compaction. No I/O. */
#pragma once

#include "record/types.h"
#include "transcript/misses.h"
#include "transcript/totals.h"

struct context_message {
    enum record_type type; /* RECORD_USER, RECORD_ASSISTANT or RECORD_TOOL_RESULT */
    struct record record;  /* it stays where it is until the message is taken away */
    struct spend spend;
    int64_t tokens;       /* see context_estimate() */
    uint64_t seen_digest; /* a hash of what it has seen of a file, for whoever needs one; or 0 */
};

/* The last cut. */
struct context_cut {
    struct buf record;       /* or empty */
    struct record *standins; /* lent from it: they come between the summary and the messages */
    size_t count;
    size_t settled;        /* the first so many of them, which the next clearing will leave */
    size_t settled_before; /* likewise, by the cut before */
    int64_t tokens, settled_tokens;
    size_t kept;   /* how many of the messages are older than it */
    int64_t turns; /* replies before the first message */
    bool recalls;  /* the model has the recall tool */
};

/* Starts as { 0 }. */
struct context {
    bool borrows;       /* the records will outlive it, and need no copy */
    struct buf summary; /* a raw string, or empty */
    struct context_cut cut;
    struct context_message *messages;
    size_t count;
    unsigned epoch;              /* changes whenever messages or the summary are taken away */
    struct spend carried, total; /* of what was compacted away, and of the whole session */
    struct spend warming;        /* the part of that which only kept the cache warm */
    struct misses misses;

    /* The provider's own figure for the prompt and the first so many messages; or 0. */
    int64_t measured;
    size_t measured_count;
};

/* Takes a message, a cut, a rewind or a warming record, and ignores any other record. */
void context_take(struct context *c, struct record r);
/* Takes in the last cut of another context, and the first count of its messages. */
void context_copy(struct context *to, const struct context *from, size_t count);
/* Appends the last cut as a record for a reader that has been sent the messages that it kept. */
void context_emit_cut(struct buf *out, const struct context *c);
/* The number of the last reply among the first count messages, from the start of the session. */
int64_t context_turns(const struct context *c, size_t count);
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
