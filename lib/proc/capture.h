/* capture.h: runs a program to its end, feeding it input and keeping what it prints. */
#pragma once

#include "io/waits.h"
#include "proc/proc.h"

/* Fill in the first three, and free it with capture_free(). */
struct capture {
    struct span input;
    int64_t timeout_ms; /* 0: none */
    size_t limit;       /* for each of out and errors; 0: LIMIT_RECORD */
    struct buf out, errors;
    int status;

    struct proc *child; /* NULL unless it is running */
    int64_t deadline;
    struct span unsent;
};

/* Sets spec's streams to pipes, but leaves one that is already PROC_NULL or PROC_FD. Any exit
 * status is success. On ERR_TIMEOUT and ERR_TOO_BIG the child's group is killed. Returns when the
 * child ends, even if a job that it left behind holds the pipes. */
int capture_run(struct proc_spec spec, struct capture *c, struct error *err);

/* The same in pieces, for a poll loop: start it, then watch and step each time round. Watching
 * one that is not running adds nothing. A step never waits, and gives 1 if the child has ended, 0
 * or -1. */
int capture_start(struct proc_spec spec, struct capture *c, struct error *err);
void capture_watch(const struct capture *c, struct waits *w);
int capture_step(struct capture *c, struct error *err);
/* Steps a started child to its end. ERR_CANCELLED as soon as cancel_fd, if not -1, is readable. */
int capture_wait(struct capture *c, int cancel_fd, struct error *err);

/* Kills a child that is still running. */
void capture_free(struct capture *c);

#define auto_capture __attribute__((cleanup(capture_free)))
