/* launchers.h: what npx, uv and python take from their folder though no word of the command names
 * it. Nothing here touches the disk. */
#pragma once

#include "json/json.h"

/* Adds to files, as named_files() returns them. words is one simple command, and folder its own. */
void launchers_add(jv *files, jv words, const char *folder);
