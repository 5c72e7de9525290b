/* stage.h: agent-mcp as a stage or a filter. Calls run one at a time and in order, since nobody can
 * say which of a server's tools disturb one another. */
#pragma once

#include "json/json.h"

/* Serves stdin to its end. Borrows flags. Returns the exit status, or -1. */
int stage_run(jv flags, struct error *err);
