/* glob.h: patterns for paths, as in gitignore(5), plus {a,b}. *, ? and [a-z] stay within one name,
 * ** as a whole name is any number of folders, and a pattern with no slash but a last one is for a
 * name at any depth. Paths are relative, and nothing here touches the disk. */
#pragma once

#include "json/json.h"

/* The patterns that text stands for once its braces are expanded. The caller owns *out. */
int glob_compile(const char *text, jv *out, struct error *err);
/* Whether one of them names the file at path. One that ends in a slash names all in its folder. */
bool glob_matches(jv compiled, const char *path);

/* For one pattern, in which braces are plain and a last slash is ignored: whether it names path,
 * and whether it names path or a folder above it. */
bool glob_names(const char *pattern, const char *path);
bool glob_covers(const char *pattern, const char *path);
/* Whether a pattern is for any depth. */
bool glob_is_unanchored(const char *pattern);

/* Whether text, which need be no path, fits one of the fnmatch() patterns, which have | between. */
bool glob_any(const char *patterns, const char *text);
