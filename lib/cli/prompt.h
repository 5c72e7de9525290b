/* prompt.h: a prompt as it is given in a shell: words on the command line, then piped stdin. */
#pragma once

#include "cli/cli.h"

/* The row for -n in a table of options. */
#define PROMPT_OPTION(skip_stdin)                                                                  \
    { "no-stdin", "do not read stdin", .letter = 'n', .on = (skip_stdin) }

/* Starts as { 0 }. Either part may be empty. */
struct prompt {
    struct buf words; /* joined by spaces */
    struct buf piped; /* as UTF-8, without a byte-order mark */
};

/* Reads stdin to its end, unless it is a terminal or skip_stdin is set. If stdin says nothing for
 * three seconds, a hint goes to stderr. Fails if it is not text, or if both parts are blank. */
int prompt_read(struct prompt *p, char *const words[], bool skip_stdin, struct error *err);
/* Appends both parts, with a blank line between them. */
void prompt_join(const struct prompt *p, struct buf *out);
void prompt_free(struct prompt *p);

#define auto_prompt __attribute__((cleanup(prompt_free)))
