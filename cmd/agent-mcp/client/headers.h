/* headers.h: the parts of a request that the current revision repeats in HTTP headers. Each header
 * is appended as one line. */
#pragma once

#include "base/error.h"

bool headers_is_name(struct span name);
/* Encodes a value that could not stand in a header as it is. */
void headers_add(struct buf *out, const char *name, struct span value);
/* Those that a raw input schema asks for with x-mcp-header, from raw arguments, which may be
 * missing. Fails if the schema breaks the rules for them. */
int headers_add_parameters(struct buf *out, struct span schema, struct span arguments,
                           struct error *err);
