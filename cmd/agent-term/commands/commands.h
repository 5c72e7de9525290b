/* commands.h: the subcommands, each of which is a client of the service. */
#pragma once

#include "cli/cli.h"
#include "term/client.h"

extern const struct cli_command command_new, command_list, command_send, command_read, command_wait,
    command_stats, command_attach, command_kill, command_serve;

/* A row for a table of options, and what it sets. */
#define JSON_OPTION                                                                                \
    { "json", "print the service's answer as JSON", .on = &wants_json }
extern bool wants_json;

/* Connects, and opens a request in the link's output: add to it, then call ask(). terminal is NULL
 * unless it is about one, and then no service is started. The caller owns the result. */
struct link *ask_begin(const char *type, const char *terminal, struct error *err);
/* Sends it and waits. *data is lent from l. With --json it is printed, and the result is 1. */
int ask(struct link *l, struct span *data, struct error *err);
/* The default userId. Lent until the next call. */
const char *login_name(void);
/* Adds our settings, flags and environment to an open request. */
int emit_surroundings(struct buf *out, jv flags, struct error *err);
/* Prints text without control sequences, and a newline unless it is empty. */
int print_text(struct span text, struct error *err);
void complete_terminals(struct buf *words);

/* attach.c. Returns the exit status. */
int attach(const char *terminal, struct error *err);
