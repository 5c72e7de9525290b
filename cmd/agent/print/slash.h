/* slash.h: a prompt of -p that starts with a command's name. It is run or refused, and never goes
 * to the model as it stands. */
#pragma once

#include "record/record.h"

/* Whether the user record is such a prompt. "/tmp is full" is none, since that path exists. */
bool slash_is_command(struct record message);
/* Appends the record that the message comes to, given the loop's catalog. Returns whether that
 * starts a run, or -1. */
int slash_resolve(struct record message, struct record catalog, struct buf *out, struct error *err);
