/* live.h: finds the sessions whose supervisor is running. */
#pragma once

#include "base/error.h"

/* The id of the live session that typed names, by its id, the start of that, or its name. With no
 * typed, the only one, or else the only one in the current folder. The caller owns the result. */
char *live_find(const char *typed, struct error *err);
/* Appends the id of each that has a socket, one a line. */
void live_offer(struct buf *ids);
