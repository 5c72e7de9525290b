/* stage.h: records in and records out, as the tool stage or as a filter. */
#pragma once

#include "json/json.h"

/* Serves stdin until it ends. Borrows flags. Returns the exit status, or -1.
 * With stays, the workspace is the current folder, whichever a configure record names. */
int stage_run(jv flags, bool stays, struct error *err);
