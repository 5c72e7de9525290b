/* hidden.h: the files, such as keys, that we read neither for a plugin nor for a question. */
#pragma once

#include "config/setup.h"

/* Whether a confined tool could not read a canonical path, even if the sandbox is off. */
bool hidden_from_tools(const struct setup *setup, const char *path);
