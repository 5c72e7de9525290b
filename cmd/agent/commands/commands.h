/* commands.h: the subcommands, each in a file of its name. */
#pragma once

#include "cli/cli.h"

extern const struct cli_command command_attach, command_config, command_doctor, command_import,
    command_init, command_send, command_trust;
extern const struct cli_command command_ps, command_receipt, command_apply, command_try,
    command_bisect;
/* Appends the names of this project's worktrees, one a line. */
void apply_offer(struct buf *words);
/* These share control.c. */
extern const struct cli_command command_answer, command_wait, command_stop;
/* These share login.c. */
extern const struct cli_command command_login, command_logout;
/* These share undo.c. */
extern const struct cli_command command_undo, command_redo, command_diff;
