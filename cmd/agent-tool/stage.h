/* stage.h: records in and records out, as the tool stage or as a filter. */
#pragma once

#include "json/json.h"

/* Serves stdin until it ends. Borrows flags. Returns the exit status, or -1. */
int stage_run(jv flags, struct error *err);
