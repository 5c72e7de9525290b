/* store.h: what has been decided about a workspace, in a folder of its own under the state folder.
 * Each fact is a small file that is replaced whole, so writers need no lock. Private to this
 * folder. */
#pragma once

#include "json/json.h"

/* The path of the named fact; the caller owns it. workspace is canonical. */
char *store_path(const char *workspace, const char *name);
/* Invalid if there is no such fact; null if it is damaged or of another version. */
jv store_read(const char *path);
/* Takes fact, an object. */
int store_write(const char *path, jv fact, struct error *err);
