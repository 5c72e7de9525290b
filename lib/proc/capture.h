/* capture.h: runs a program to its end, feeding it input and keeping what it prints. */
#pragma once

#include "proc/proc.h"

/* Fill in the first three, and free it with capture_free(). */
struct capture {
    struct span input;
    int64_t timeout_ms; /* 0: none */
    size_t limit;       /* for each of out and errors; 0: LIMIT_RECORD */
    struct buf out, errors;
    int status;
};

/* Sets spec's streams to pipes, but leaves one that is already PROC_NULL or PROC_FD. Any exit
 * status is success. On ERR_TIMEOUT and ERR_TOO_BIG the child's group is killed. Returns when the
 * child ends, even if a job that it left behind holds the pipes. */
int capture_run(struct proc_spec spec, struct capture *c, struct error *err);
void capture_free(struct capture *c);

#define auto_capture __attribute__((cleanup(capture_free)))
