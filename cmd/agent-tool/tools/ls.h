/* ls.h: the listing of a folder, which read gives too. */
#pragma once

#include "call/tool.h"

/* Dotfiles come only with all. excluded is a compiled glob, or invalid. */
int ls_print(struct call *call, const char *path, bool all, jv excluded, struct error *err);
