/* splice.h: changes one value in YAML text and leaves every other byte, comments included. */
#pragma once

#include "json/json.h"

/* Appends a value as YAML on one line, with quotes only where they are needed. */
void render_yaml(struct buf *out, jv value);

/* Appends text, which is valid YAML in UTF-8 with any line ends and no byte-order mark, with value
 * put at path, an array of keys as they are spelled there. An invalid value removes the key. Both
 * are borrowed. Anchors and other rarities can make the result mean something else: read it back.
 */
int splice_yaml(struct span text, jv path, jv value, struct buf *out, struct error *err);
/* The line, from 1, of the last key of path that text has; 0 if it has none. */
size_t splice_line(struct span text, jv path);
