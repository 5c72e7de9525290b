/* job.h: the machine does one job at a time: a run, a compaction, the opening of a session. A job
 * is a chain of steps. Each step names the next, which is taken once the job's wait is over, all
 * that was to be stored is stored, and every stage is ready. A step that names none ends the job.
 */
#pragma once

#include "record/record.h"

struct machine;

typedef void step(struct machine *m);

/* How long a stage has to stop, once it has been told to. */
enum { STOP_GRACE_MS = 3000 };

enum job_wait {
    WAIT_NONE,
    WAIT_SESSION,
    WAIT_MODEL,
    WAIT_ANSWER,
    WAIT_CALLS,
    WAIT_USER,
    WAIT_RATION
};

struct job {
    step *next;
    step *rescue; /* taken in place of next, once, if the job has failed */
    enum job_wait wait;
    bool stepping;
    bool cancelled;     /* the user will wait no more, whatever else has failed */
    struct error error; /* the first failure */
    int64_t deadline;   /* after a failure: when whoever has not stopped is killed */

    /* For WAIT_ANSWER: the record that is awaited. answer stays empty if its stage dies. */
    int stage;
    const char *awaited;
    struct buf answer;
};

static inline bool job_active(const struct job *j) {
    return j->next != NULL;
}

/* Only while no job is active. Without rescue, a failure is reported and ends the job. */
void job_begin(struct machine *m, step *first, step *rescue);
void job_then(struct machine *m, enum job_wait wait, step *next);
/* next finds the stage's next record of that type in job_answer(). */
void job_await(struct machine *m, int stage, const char *type, step *next);
/* Has a NULL json.ptr if the stage died. Lent until the next job_await(). */
struct record job_answer(const struct machine *m);
/* Ends the wait, if that is what the job waits for. */
void job_wake(struct machine *m, enum job_wait wait);
/* Whether r, from that stage, was the answer. */
bool job_offer(struct machine *m, int stage, struct record r);
void job_stage_lost(struct machine *m, int stage);

/* Stops whatever is under way. With no job, it only tells the clients. */
void job_fail(struct machine *m, const struct error *err);
__attribute__((format(printf, 3, 4))) void job_stop(struct machine *m, enum error_kind kind,
                                                    const char *format, ...);
/* Tells the clients of the job's failure, and sets the exit status. The usual rescue. */
void job_report(struct machine *m);

/* Takes the next step if it can, and says whether it did. */
bool job_step(struct machine *m);
