/* receipt.h: what a session did, gathered from its results and checkpoints and never from the
 * model's words. The receipt is the object that agent receipt --json prints. */
#pragma once

#include "transcript/totals.h"
#include "json/json.h"

/* Starts as { 0 }. */
struct tally {
    jv receipt;
    jv calls; /* by id, those whose results are yet to come: { name, subject } */
    jv seen;  /* an object with a key for each text that is in one of the receipt's lists */
    struct spend spend;
    int64_t changing_runs; /* those that ran a command or a file tool */
    char *run;             /* the present one */
    bool counted;          /* among those */
};

void tally_start(struct tally *t, const char *session_id, const char *workspace);
/* Takes the session's records in order, as a receiver for saved_read(). */
void tally_take(void *tally, struct record r);
/* Adds a sentence on what the receipt cannot know. */
__attribute__((format(printf, 2, 3))) void tally_doubt(struct tally *t, const char *format, ...);
/* files is the tool stage's answer about the checkpoints, or missing. */
void tally_finish(struct tally *t, struct span files);
void tally_free(struct tally *t);

void receipt_markdown(struct buf *out, jv receipt);
/* Its flags, as a line for a shell. */
void receipt_policy(struct buf *out, jv receipt);
