/* percent.h: the %XX escapes of a URL. */
#pragma once

#include "base/buf.h"

/* Appends text with its escapes undone. A bad one, or one of a NUL, stays as it is and gives false.
 */
bool percent_decode(struct buf *out, struct span text);
