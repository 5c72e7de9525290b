/* shell.h: one command for bash, and its output: masked, clipped, spilled and sent as deltas. */
#pragma once

#include <sys/types.h>

#include "call/tool.h"
#include "output/clip.h"

enum { OUT, ERRORS, PIPES };

struct shell {
    struct call *call;
    struct proc *proc;
    int pipes[PIPES]; /* where both go to one place they share the first, and so stay in order */
    struct clip clip;
    struct spill spill;
    int flood[2], null; /* see skim(); -1 until then */
    uint64_t taken;     /* bytes, before masking */
    struct buf chunk; /* what has been read; between reads, the end that may yet become a secret */
    struct buf masked;
    struct buf unsent; /* the end of what has come since the last delta */
    int64_t next_delta;
};

/* The caller owns the result, which borrows call. */
struct shell *shell_run(struct call *call, const char *command, struct error *err);
/* Takes output until the shell ends. Before that it is ERR_TIMEOUT at deadline, and ERR_CANCELLED
 * once cancel_fd is readable. */
int shell_follow(struct shell *s, int64_t deadline, int cancel_fd, struct error *err);
/* SIGTERM, and a moment later SIGKILL, for the shell's whole group. */
void shell_stop(struct shell *s);
/* For a shell that has ended or been stopped: takes the last of its output, and gives its status.
 */
int shell_wait(struct shell *s);
/* Adds to the call's content what has come since the last report. */
void shell_report(struct shell *s);
/* Once it has ended: tells what it left running, if list is set, and keeps that from SIGPIPE. */
void shell_leave_jobs(struct shell *s, bool list);
/* Accepts NULL. */
void shell_free(struct shell *s);

/* A command that starts by waiting for a job, or stopping it. A job is no child of the
 * next shell, so we carry that out ourselves. */
struct job_order {
    enum { ORDER_NONE, ORDER_WAIT, ORDER_KILL } verb;
    pid_t id; /* 0 for a bare wait */
    const char
        *rest; /* what follows, from its ; && || or newline, or NULL. Lent from the command */
};

/* command may be NULL. */
struct job_order job_order_of(const char *command);
