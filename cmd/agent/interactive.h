/* interactive.h: the way into agent-tui, which takes this process's place. Both functions return
 * only if they fail. */
#pragma once

#include "cli/cli.h"
#include "opening.h"

/* Runs the wizard on first use and asks about trust on a first visit. */
int interactive_run(struct opening opening, const struct cli_args *args, struct error *err);
int interactive_attach(const char *session_id, jv flags, struct error *err);
