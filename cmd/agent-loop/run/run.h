/* run.h: from a user's message to the result record: ask the model, run its calls, and again. */
#pragma once

#include "machine/job.h"
#include "run/spend.h"

struct run {
    bool active;
    int64_t number; /* of runs so far */
    int64_t began;
    step *prepared;

    bool in_turn; /* turn_start has fired, and turn_end has not */
    bool asked;   /* a request is out, or its reply is not yet stored */
    bool had_calls;
    int64_t iteration;

    int64_t turns; /* replies, its children's included */
    struct spend spend;
    double most_tokens, most_cost; /* that one request has taken */
    const char *limit;             /* the subtype of the one that was reached */

    int empty_replies, mendings, cut_calls;
    int failures; /* batches in a row that were the same, and failed whole */
    uint64_t failed_digest;

    struct buf answer, stop; /* of the last reply; stop is a raw string */
    bool answer_fits;        /* it is JSON that fits the schema */

    struct {
        bool wanted, forced;
        struct buf notes; /* what its earlier phases wrote */
        step *then;
    } plan;
};

/* Begins the job, for the current command. */
void run_begin(struct machine *m);
/* Counts a request's cost against the run's limits. */
void run_count(struct machine *m, struct spend spend, bool is_turn);
/* Fails the job if a limit has been reached, and says so. */
bool run_at_limit(struct machine *m);
/* Whether none would be after so many more requests, each as dear as the dearest so far. */
bool run_has_room(const struct machine *m, int requests);
void run_announce_retry(struct machine *m, const struct error *why);
/* Steps that prepare any job that asks the model: an open session, running stages, and a result
 * for every call. */
void run_prepare(struct machine *m, step *then);
/* Appends the result of a run that could not even begin. */
void run_emit_unstarted(struct buf *out, const struct error *why);
void run_free(struct run *r);
