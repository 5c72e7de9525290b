/* pending.h: one call, from its arrival to its result. */
#pragma once

#include "call/tool.h"
#include "confine/permit.h"

struct pending {
    struct pending *next;
    enum { PENDING_WAITING, PENDING_RUNNING, PENDING_DONE } state;
    struct buf record; /* the record, normalized */
    const struct tool *tool;
    bool preview;            /* it is only to be shown, and its result is a previewed record */
    struct confine *confine; /* lent: what its runner is held to; NULL until that is settled */
    struct permit permit;
    jv git_before;     /* confine_git_commands(), as a command started */
    jv hosts;          /* confine_take_reached(), as it ended */
    struct buf news;   /* from the sandbox, for the user as well as the model */
    struct buf asides; /* for the model alone */
    struct buf notes;  /* of the instructions among them, as in files/seen.h */
    bool instructs;    /* some of them hold for the rest of the session */
    unsigned reply;    /* the scheduler's count of replies when it came */
    enum reach reach;
    bool identified;
    char *identity; /* of its file, or NULL if that may be any */
    int64_t started;

    /* Once it is done. */
    struct buf result;  /* the record */
    struct buf trouble; /* what a shell is told on stderr */
    bool failed;
    int status; /* and its exit status */
};

/* The caller owns the result, which is done already if the call cannot run. */
struct pending *pending_new(struct record r, const struct setup *setup);
void pending_free(struct pending *call);
/* Lent. */
struct span pending_get(const struct pending *call, const char *key);

/* Whether the outcome could differ if the two overlapped. Ask only once every REACH_ANY call
 * before them is done, since it looks up their files. */
bool pending_conflicts(struct pending *a, struct pending *b, const char *workspace);

/* The raw members of a runner's outcome record, picked out once since content may be long. */
struct outcome {
    struct span error, kind, details, images, content;
};

/* These make it done. denials is the text on what confinement refused. */
void pending_finish(struct pending *call, const struct outcome *outcome, struct span denials);
void pending_fail(struct pending *call, const struct error *cause);
