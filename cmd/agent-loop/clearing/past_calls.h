/* past_calls.h: the calls that the model can see, each with its result, and which of them outlast
 * a cut through the context. No I/O. */
#pragma once

#include "transcript/context.h"

/* Its spans are raw values, lent from the context. */
struct past_call {
    struct span block; /* of the reply */
    struct span id, name, input, path;
    struct span file;   /* the path in one spelling, if the result gives that */
    struct span result; /* the record, or missing */
    struct span content;
    struct span pinned_part; /* of that, without quotes, if not all of it is pinned */
    int64_t turn, tokens;
    size_t position; /* of its reply among the messages; 0 for a stand-in */
    bool is_standin, failed, has_images;
    enum { CALL_OTHER, CALL_READ, CALL_REREAD, CALL_WRITE, CALL_EDIT } kind;
    enum {
        FATE_CLEARED,
        FATE_KEPT,    /* it comes after the cut */
        FATE_CARRIED, /* it shows a file that is being worked on, and is judged again next time */
        FATE_PINNED,  /* it holds instructions */
    } fate;
};

/* Starts as { 0 }. */
struct past_calls {
    struct past_call *all; /* in order */
    size_t count;
};

/* Lists the calls among the messages and the unsettled stand-ins, for a cut before that message.
 * Those that are carried take at most room tokens, unless a later result refers to them. */
void past_calls_read(struct past_calls *p, struct context *c, size_t cut, int64_t room);
void past_calls_free(struct past_calls *p);

#define auto_past_calls __attribute__((cleanup(past_calls_free)))

/* Appends, each on lines of its own, the text that a call writes to a file, or its command. */
void past_call_code(struct buf *out, const struct past_call *call);

/* The id of a read in view that gave the same lines of the same bytes as result; or missing. */
struct span past_read_like(struct context *c, struct span result);
