/* commands.h: the subcommands, and what they have in common. */
#pragma once

#include "base/mem.h"
#include "cli/cli.h"
#include "sessions.h"

extern const struct cli_command command_new, command_append, command_name, command_fork,
    command_import, command_rewind; /* write.c */
extern const struct cli_command command_list, command_context, command_show, command_path,
    command_export;                             /* commands.c */
extern const struct cli_command command_search; /* search.c */
extern const struct cli_command command_cost;   /* cost.c */

/* With no subcommand: the session stage of agent-protocol(7), on stdio. */
int stage_run(const struct cli_args *args, struct error *err);

/* A subcommand's sessions, in the current folder, and its stdout. */
struct subcommand {
    struct sessions sessions;
    struct sink out;
};

int subcommand_start(struct subcommand *sub, struct error *err);
/* Says the notices that have gathered on stderr. */
void subcommand_tell(struct subcommand *sub);
/* Tells, too. */
void subcommand_free(struct subcommand *sub);

#define auto_subcommand __attribute__((cleanup(subcommand_free)))

/* The values of --output. */
extern const char *const output_forms[];
/* Completes a session id. */
void complete_session_id(struct buf *words);
