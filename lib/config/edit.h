/* edit.h: finds a setting by its dotted name, such as "env.pass", and saves it in a config file.
 * The file keeps its comments, order, line ends, encoding and mode, and a link to it stays one.
 * Readers see all of the old or all of the new, and writers take turns. */
#pragma once

#include "config/key.h"
#include "config/layers.h"

/* Returns the row for name, in any letter case, and stores the array of its keys, which the caller
 * owns, in *path. A name that the user picked, within a map, may hold dots. */
const struct key *address_parse(const char *name, jv *path, struct error *err);
/* path as a document spells it, which may be in another letter case. The caller owns the result. */
jv address_spelled(jv document, jv path);
/* What is there, or invalid. The caller owns the result. */
jv address_get(jv document, jv path);
/* Takes value; an invalid one removes the key. Mappings left empty on the way are removed too. */
void address_put(jv *document, jv path, jv value);

/* Sets the setting of that dotted name in the user's config, to text as it would be typed after a
 * flag. A NULL text removes it. */
int edit_setting(const char *name, const char *text, struct error *err);

/* The same for several at once, all or none, in the file of LAYER_USER or LAYER_PROJECT. changes is
 * an object from dotted names to values, where null removes. It is borrowed. */
int edit_settings(enum layer layer, const char *workspace, jv changes, struct error *err);
/* The value that words, which ends with NULL, give the named setting: one for each element of a
 * list, or YAML in brackets or braces. The caller owns *out. */
int edit_value(const char *name, const char *const words[], jv *out, struct error *err);
/* The edit alone: appends the file's new bytes to out. An invalid value removes the setting. */
int edit_bytes(struct span bytes, const char *file, const char *name, jv value, struct buf *out,
               struct error *err);
