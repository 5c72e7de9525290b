/* shell.h: a confined, interactive shell on a new pseudo-terminal. */
#pragma once

#include "confine/confine.h"

/* A shell is made to mark its output with OSC strings that begin so, and go on "A" at its first
 * prompt, "C" as a command starts, and "D;STATUS;JOBS" as it ends, with P for D if more input is
 * waiting. */
#define SHELL_MARK "633;agent-term;"

struct shell_spec {
    const char *program; /* looked for on PATH */
    const char *cwd;
    jv environment; /* names and values; borrowed */
    int cols, rows;
    bool bare; /* for a model: none of the user's start-up files, no history and no completion */
};

/* Our own environment, as a shell_spec takes it. The caller owns the result. */
jv shell_environment(void);
enum marks { MARKS_NONE, MARKS_ENDS, MARKS_ALL }; /* with MARKS_ENDS there is no C */
enum marks shell_marks(const char *program);
/* The caller owns the result, and *master, which is non-blocking. */
struct proc *shell_start(struct confine *c, const struct shell_spec *spec, int *master,
                         struct error *err);
