/* commands.h: the sandbox on the command line. */
#pragma once

#include "cli/cli.h"

extern const struct cli_command command_run, command_policy, command_tunnel;
