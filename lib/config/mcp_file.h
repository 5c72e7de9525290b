/* mcp_file.h: a project's .mcp.json, which it shares with other agents. */
#pragma once

#include "json/json.h"

/* Its servers, as a value for the setting "mcp", which the caller owns. Fields that only other
 * agents know are left out; agent-mcp judges the rest. */
int mcp_file_parse(struct span bytes, jv *out, struct error *err);
