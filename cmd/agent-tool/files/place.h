/* place.h: from a path as the model typed it to an open file. */
#pragma once

#include "base/error.h"
#include "call/tool.h"

/* The absolute path of what typed names. If nothing has that name but one thing has an equivalent
 * one (another Unicode form, an odd space, a curly quote), that is used, and the result says so.
 * The caller owns it. */
char *place_find(struct call *call, const char *typed);
/* The same for a file that may be new. A guess would overwrite another file, so only names that
 * look the same count: another Unicode form, or a narrow space. */
char *place_to_write(struct call *call, const char *typed);
/* Opens a regular file to read, and never waits for a device or a FIFO. The caller owns it. */
int place_open(const char *path, struct error *err);
/* Appends all of such a file. */
int place_read(const char *path, size_t limit, struct buf *out, struct error *err);
/* path, relative to the workspace if it lies there. Lent from path. */
const char *place_shown(const char *workspace, const char *path);
