/* shell.h: the servers' tools from a command line. Each returns the exit status, or -1. */
#pragma once

#include "cli/cli.h"

/* The words are [SERVER]. With records, it prints tool records and not a table. */
int shell_list(const struct cli_args *args, bool records, struct error *err);
/* The words are SERVER TOOL [KEY=VALUE]... With whole, it prints the result's JSON, not its text.
 */
int shell_call(const struct cli_args *args, bool whole, struct error *err);
int shell_prompt(const struct cli_args *args, struct error *err);
