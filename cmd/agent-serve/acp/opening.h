/* opening.h: where an editor wants a session, and with which MCP servers, as a configure record. */
#pragma once

#include "json/json.h"

/* params are those of session/new, load or resume; mode and id are for the open record. */
int opening_configure(struct buf *out, struct span params, jv flags, const char *mode,
                      const char *id, struct error *err);
