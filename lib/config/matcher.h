/* matcher.h: a hook's matcher, which is checked with the config and used by agent-hook. */
#pragma once

#include <regex.h>

#include "base/error.h"

/* Whether text is NULL, empty or "*". */
bool matcher_takes_all(const char *text);
/* An extended regular expression in any letter case, with \d for a digit. The caller owns *out. */
int matcher_compile(const char *text, regex_t *out, struct error *err);
