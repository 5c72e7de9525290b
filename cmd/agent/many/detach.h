/* detach.h: agent --detach, which leaves a prompt with a supervisor in the background. */
#pragma once

#include "opening.h"

/* Returns once the session has taken the prompt, and prints its id. */
int detach_run(const struct opening *opening, const struct cli_args *args, bool skip_stdin,
               struct error *err);
