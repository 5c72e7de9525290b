/* toml.h: reads TOML 1.0, for which Debian has no C library. Dates and times become strings. It is
 * for files that their own program has checked, so it lets a table be opened twice. */
#pragma once

#include "json/json.h"

/* text is from saved_decode(). The caller owns *out, an object. A failure names the line. */
int toml_parse(struct span text, jv *out, struct error *err);
