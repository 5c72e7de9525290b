/* codex.h: Codex's config.toml, as changes to ours. No I/O. */
#pragma once

#include "json/json.h"

/* An object from dotted names to values, as edit_settings() takes it, which the caller owns. Adds a
 * text to the array *skipped for each key that gives none. No secret that is written out in it
 * is copied: a variable is named in its place. */
jv codex_settings(jv given, jv *skipped);
