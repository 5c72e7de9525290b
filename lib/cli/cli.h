/* cli.h: a command line is described once, and parsing, --help, --version and shell completion
 * all come from that description. A program's main() is
 *
 *     int main(int argc, char **argv) { return cli_main(&program, argc, argv); }
 */
#pragma once

#include "config/key.h"

/* A flag that is not a setting. Exactly one of the four targets is set. Tables end with { 0 }. */
struct cli_option {
    const char *name;
    const char *help;
    char letter;
    const char *arg; /* the value's name in --help; without it, the flag takes none */
    bool *on;
    const char **text; /* borrowed from argv */
    int64_t *count;
    jv *list;                   /* of strings, one for each use */
    const char *const *choices; /* for text; ends with NULL */
    bool may_be_bare;   /* for text: it is "" if nothing follows the flag, or another flag */
    bool ends_commands; /* after it, no word names a subcommand */
    /* Appends the values to offer, one a line. */
    void (*complete)(struct buf *words);
};

/* Lent to run(). */
struct cli_args {
    char **words; /* what is not a flag; ends with NULL */
    size_t count;
    size_t before_dashes; /* how many of them came before "--" */
    jv flags;             /* the settings that flags set, for setup_alone() */
};

/* A program, or one of its subcommands. */
struct cli_command {
    const char *name;
    const char *usage; /* the words that follow the name, such as "[ID]" */
    const char *help;
    /* Returns the exit status, or -1. Without it, a subcommand must be named. */
    int (*run)(const struct cli_args *args, struct error *err);
    const struct cli_option *options;  /* a subcommand has those of its parents too */
    const struct key *const *settings; /* tables whose flags are accepted; ends with NULL */
    /* Chosen by the first word; ends with NULL. */
    const struct cli_command *const *commands;
    size_t min_words, max_words;
    bool stands_alone; /* its parents' flags do not apply to it */
    bool wraps;        /* the first word ends the flags: the rest is another command's */
    void (*complete)(struct buf *words);
    /* A program's: called once the flags are read, before whichever command runs. */
    int (*prepare)(struct error *err);
};

#define CLI_ANY SIZE_MAX

/* Parses, runs, reports a failure, and returns the exit status. SIGPIPE and SIGXFSZ are ignored
 * from here on, so they show as failed writes. */
int cli_main(const struct cli_command *program, int argc, char **argv);

/* Writes to stderr, with control sequences taken out. */
__attribute__((format(printf, 1, 2))) void cli_tell(const char *format, ...);
/* The same, as the line "program: message". */
__attribute__((format(printf, 1, 2))) void cli_say(const char *format, ...);
