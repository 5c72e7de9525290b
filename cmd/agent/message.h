/* message.h: the prompt, as a command for the supervisor. */
#pragma once

#include "cli/prompt.h"

/* Appends a user record. What was piped goes in literal, so an @ or a / in it is never expanded. */
int message_read(struct buf *out, char *const words[], bool skip_stdin, struct error *err);
