/* acp.h: the Agent Client Protocol, version 1, on stdio. */
#pragma once

#include "json/json.h"

/* Serves until stdin ends. Borrows flags, which every session gets. */
int acp_run(jv flags, struct error *err);
