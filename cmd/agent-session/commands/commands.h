/* commands.h: the subcommands, and what they have in common. */
#pragma once

#include "base/mem.h"
#include "cli/cli.h"
#include "desk.h"

extern const struct cli_command command_new, command_append, command_name, command_fork,
    command_import, command_rewind; /* write.c */
extern const struct cli_command command_context, command_show, command_path,
    command_export;                             /* read.c */
extern const struct cli_command command_list;   /* list.c */
extern const struct cli_command command_search; /* search.c */

/* A subcommand's desk, in the current folder, and its stdout. */
struct job {
    struct desk desk;
    struct sink out;
};

int job_start(struct job *j, struct error *err);
/* Says the notices that have gathered on stderr. */
void job_tell(struct job *j);
/* Tells, too. */
void job_free(struct job *j);

#define auto_job __attribute__((cleanup(job_free)))

/* The values of --output. */
extern const char *const job_outputs[];
/* Completes a session id. */
void job_complete_id(struct buf *words);
