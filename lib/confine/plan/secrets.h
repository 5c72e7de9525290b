/* secrets.h: where other programs keep keys. */
#pragma once

#include "base/buf.h"

/* Appends the path, with its NUL, of each such file or folder that exists: in home and, as far as
 * we could read them, in the other homes and the system. */
void secrets_find(const char *home, struct buf *out);
