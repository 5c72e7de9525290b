/* address.h: a setting's dotted name, such as "env.pass", as the keys that lead to it. */
#pragma once

#include "config/key.h"

/* Returns the row for name, in any letter case, and stores the array of its keys, which the caller
 * owns, in *path. A name that the user picked, within a map, may hold dots. */
const struct key *address_parse(const char *name, jv *path, struct error *err);
/* path as a document spells it, which may be in another letter case. The caller owns the result. */
jv address_spelled(jv document, jv path);
/* What is there, or invalid. The caller owns the result. */
jv address_get(jv document, jv path);
/* Takes value; an invalid one removes the key. Mappings left empty on the way are removed too. */
void address_put(jv *document, jv path, jv value);
