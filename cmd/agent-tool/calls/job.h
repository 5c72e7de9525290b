/* job.h: one call, from its arrival to its result. */
#pragma once

#include "confine/permit.h"
#include "tool.h"

struct job {
    struct job *next;
    enum { JOB_WAITING, JOB_RUNNING, JOB_DONE } state;
    struct buf call; /* the record, normalized */
    const struct tool *tool;
    struct confine *confine; /* lent: what its runner is held to; NULL until that is settled */
    struct permit permit;
    bool watched;           /* by the quarantine */
    struct buf quarantined; /* what that has to say */
    enum reach reach;
    bool identified;
    char *identity; /* of its file, or NULL if that may be any */
    int64_t started;

    /* Once it is done. */
    struct buf result;  /* the record */
    struct buf trouble; /* what a shell is told on stderr */
    int status;         /* and its exit status */
};

/* The caller owns the result, which is done already if the call cannot run. */
struct job *job_new(struct record call, const struct setup *setup);
void job_free(struct job *job);
/* Lent. */
struct span job_get(const struct job *job, const char *key);

/* Whether the outcome could differ if the two overlapped. Ask only once every REACH_ANY call
 * before them is done, since it looks up their files. */
bool job_conflicts(struct job *a, struct job *b, const char *workspace);

/* The raw members of a runner's outcome record, picked out once since content may be long. */
struct outcome {
    struct span error, kind, details, images, content;
};

/* These make it done. denials is the text on what confinement refused. */
void job_finish(struct job *job, const struct outcome *outcome, struct span denials);
void job_fail(struct job *job, const struct error *cause);
