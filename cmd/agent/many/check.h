/* check.h: the user's command, run confined in a copy of the workspace, for try and bisect. */
#pragma once

#include "confine/confine.h"
#include "proc/capture.h"

/* Starts as { 0 }. Watch it with capture_watch() of run. */
struct check {
    struct setup setup;
    struct confine *confine;
    struct capture run;
    enum { CHECK_RUNNING, CHECK_PASSED, CHECK_FAILED, CHECK_TIMED_OUT } verdict;
};

enum { CHECK_DEFAULT_SECONDS = 600 };

/* settings are those of the main tree. Without them, argv runs unconfined: it is ssh. */
int check_start(struct check *c, char *const argv[], const char *folder, jv settings,
                int64_t seconds, struct error *err);
/* True once it has a verdict, and all that it started has ended. */
bool check_step(struct check *c);
/* Appends its last lines of output, indented. */
void check_add_tail(struct buf *out, const struct check *c);
void check_free(struct check *c);
