/* receipt.h: what a session did, gathered from its results and checkpoints and never from the
 * model's words. The receipt is the object that agent receipt --json prints. */
#pragma once

#include "transcript/totals.h"
#include "json/json.h"

/* Starts as { 0 }. */
struct ledger {
    jv receipt;
    jv calls; /* by id, those whose results are yet to come: { name, subject } */
    jv seen;  /* an object with a key for each text that is in one of the receipt's lists */
    struct spend spend;
    int64_t changing_runs; /* those that ran a command or a file tool */
    char *run;             /* the present one */
    bool counted;          /* among those */
};

void ledger_start(struct ledger *l, const char *session_id, const char *workspace);
/* Takes the session's records in order, as a receiver for saved_read(). */
void ledger_take(void *ledger, struct record r);
/* Adds a sentence on what the receipt cannot know. */
__attribute__((format(printf, 2, 3))) void ledger_doubt(struct ledger *l, const char *format, ...);
/* files is the tool stage's answer about the checkpoints, or missing. */
void ledger_finish(struct ledger *l, struct span files);
void ledger_free(struct ledger *l);

void receipt_markdown(struct buf *out, jv receipt);
/* Its flags, as a line for a shell. */
void receipt_policy(struct buf *out, jv receipt);
