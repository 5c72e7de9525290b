/* print.h: print mode. One prompt goes to a supervisor of our own, and its events to a view. */
#pragma once

#include "cli/cli.h"
#include "opening.h"

struct print_flags {
    const char *output; /* text, json or ndjson; NULL is text */
    bool skip_stdin, quiet, verbose;
};

/* Returns the exit status, or -1. */
int print_run(const struct print_flags *flags, const struct opening *opening,
              const struct cli_args *args, struct error *err);
