/* serve.h: an MCP server on stdio whose tools are agent-tool's, for the current folder. It answers
 * each request in the revision that the request was made in. */
#pragma once

#include "json/json.h"

/* Until stdin has ended and every call has its answer. Borrows flags. */
int serve_run(jv flags, struct error *err);
