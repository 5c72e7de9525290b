/* pattern.h: looks for a regular expression in output as it comes. */
#pragma once

#include <regex.h>

#include "base/error.h"

/* In any letter case, with \d for a digit. It refuses what could keep the whole service busy.
 * The caller owns *out. */
int pattern_compile(const char *text, regex_t *out, struct error *err);
/* Tries each line, and each frame of a line that is redrawn, without its escape sequences. Appends
 * the first that matches to found. Otherwise *rest is left on the last, if that is unfinished. */
bool pattern_find(const regex_t *pattern, struct span *rest, struct buf *found);
