/* stage.h: the poll loop that serves stdin and stdout, as a filter or under a supervisor. */
#pragma once

#include "json/json.h"

/* Runs to the end of input. flags is borrowed, and counts unless a configure record comes first.
 * Returns the exit status, or -1. */
int stage_run(jv flags, struct error *err);
/* Loads everything, compiles each filter, and prints what the plugins offer. It reads no input. */
int stage_list(jv flags, struct error *err);
