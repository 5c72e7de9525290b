/* login.h: hands a command's words to agent-login. */
#pragma once

#include "cli/cli.h"

/* Becomes agent-login for that service, which may be NULL, with args' words after the first.
 * It returns only if it fails. */
int cli_become_login(const char *service, bool out, const struct cli_args *args, struct error *err);
