/* serving.h: what the stages do alike with their stdin and stdout. */
#pragma once

#include "io/lines.h"
#include "record/record.h"

/* Reads once, and gives each whole record to receive, which borrows it. Stops at the first failure,
 * or the first line that is no record. */
int serving_read(struct lines *input,
                 int (*receive)(void *context, struct record r, struct error *err), void *context,
                 struct error *err);
/* Ends a stage that has failed with *err: writes what is left in out, and returns what to give
 * cli_main(). A supervisor is told in a record, and so nothing goes to stderr. */
int serving_fail(struct buf *out, bool supervised, const struct error *err);
