/* answers.h: the commands that show and take back the current folder's "always" answers. */
#pragma once

#include "cli/cli.h"

extern const struct cli_command answers_list, answers_revoke;
