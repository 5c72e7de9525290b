/* misspelt.h: words that were meant as a command, such as another agent's, and not as a prompt. */
#pragma once

#include "cli/cli.h"

/* Fails with our spelling if the words are such. */
int misspelt_check(const struct cli_args *args, const struct cli_command *const commands[],
                   struct error *err);
