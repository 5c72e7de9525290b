/* sets.h: the many files that one name of named.h may stand for. */
#pragma once

#include "trust/digest.h"
#include "json/json.h"

bool sets_is_one(const char *path);
/* The folder that holds a set; for any other path, itself. The caller owns it. */
char *sets_folder(const char *set);
/* Changes when one of its files does, or comes or goes. A set's folder need not exist. */
int sets_digest(const char *path, struct digest *out, struct error *err);
/* Appends a NAMED_MODULES set to files for each folder that Python needs on its path to run them:
 * a script's own, and the one that holds a package. */
void sets_add_modules(jv *files);
