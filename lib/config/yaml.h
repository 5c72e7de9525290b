/* yaml.h: reads a YAML mapping against tables of keys, which decide each value's type. */
#pragma once

#include "config/key.h"

/* text is UTF-8 from saved_decode(), and file is its name for messages, which give the line too.
 * tables ends with NULL; without it, any mapping will do. An empty document is an empty object, and
 * a key with no value is left out. The caller owns *out. Every failure is ERR_CONFIG. */
int yaml_read(struct span text, const char *file, const struct key *const tables[], jv *out,
              struct error *err);
/* The same for a project's config, against key_tables: a key that is not KEY_PROJECT is an error.
 */
int yaml_read_project(struct span text, const char *file, jv *out, struct error *err);
