/* serve.h: an MCP server on stdio whose tools are agent-tool's, in the current folder. */
#pragma once

#include "json/json.h"

/* Until stdin has ended and every call has its answer. Borrows flags. */
int serve_run(jv flags, struct error *err);
