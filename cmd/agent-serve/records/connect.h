/* connect.h: stands in for agent-loop, with the session on a server. */
#pragma once

#include "json/json.h"

/* Returns the status of the last run, or -1. Borrows flags. */
int connect_run(const char *url, jv flags, struct error *err);
