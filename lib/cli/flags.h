/* flags.h: the flags that a command accepts, options and settings alike. Private to this folder. */
#pragma once

#include "cli/cli.h"

enum { CLI_MAX_DEPTH = 4, CLI_MAX_FLAGS = 128 };

struct flag {
    struct cli_option option; /* with no target for a setting, or for --help and --version */
    const struct key *key;
};

/* The program, and the subcommands named so far. Starts as { 0 }. */
struct scope {
    const struct cli_command *path[CLI_MAX_DEPTH];
    size_t depth;
    struct flag flags[CLI_MAX_FLAGS];
    size_t count;
};

void scope_enter(struct scope *s, const struct cli_command *command);
/* Enters the subcommand of that name, if there is one. */
bool scope_enter_named(struct scope *s, const char *name);
/* By long name, or by letter if name is missing. NULL if there is none. */
const struct flag *scope_find(const struct scope *s, struct span name, char letter);
/* Appends the command as typed, such as "agent-session export". */
void scope_name(const struct scope *s, struct buf *out);

static inline const struct cli_command *scope_command(const struct scope *s) {
    return s->path[s->depth - 1];
}

void describe_help(const struct scope *s, struct buf *out);
/* Appends, one a line, what may follow words, whose last is the one being typed. */
void describe_completions(struct scope *s, char **words, struct buf *out);
