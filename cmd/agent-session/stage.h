/* stage.h: the session stage of agent-protocol(7), on stdin and stdout. */
#pragma once

#include "cli/cli.h"

int stage_run(const struct cli_args *args, struct error *err);
