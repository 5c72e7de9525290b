/* compact.h: replaces the older messages by a summary. Nothing changes until that is stored, so a
 * failure leaves the history whole. */
#pragma once

#include "machine/job.h"

/* Starts as { 0 } for each run. */
struct compaction {
    const char *reason;
    size_t cut;         /* how many messages the summary stands for */
    int64_t transcript; /* the tokens of them that the summary's request may hold */
    int shrinks;        /* of that, after the request overflowed */
    int tries;          /* since a reply last came with room to spare */
    bool failed;        /* so the threshold is let be for the rest of the run */
    step *then;
};

/* Begins the job, for the current command. */
void compact_begin(struct machine *m);
/* The command summarize, which tells of the conversation's end and changes nothing. */
void compact_recap(struct machine *m, unsigned client, struct record r);
void compact_if_needed(struct machine *m, step *then);
/* Fails the job with why if it cannot make room. */
void compact_after_overflow(struct machine *m, const struct error *why, step *then);
