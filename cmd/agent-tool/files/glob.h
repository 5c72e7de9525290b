/* glob.h: patterns for paths, with *, ?, [a-z], {a,b} and ** for any number of folders. A pattern
 * with no slash matches a name at any depth. */
#pragma once

#include "json/json.h"

/* The patterns that text stands for once its braces are expanded. The caller owns *out. */
int glob_compile(const char *text, jv *out, struct error *err);
bool glob_matches(jv compiled, const char *path);
