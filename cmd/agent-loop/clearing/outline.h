/* outline.h: the names that a source file declares, which stay in view when its text is cleared. */
#pragma once

#include "base/buf.h"

/* The function, type or top-level variable that a line declares, in any common language; or
 * missing. It goes by the line's look alone, so it may be wrong either way. Lent from line. */
struct span outline_name(struct span line);
