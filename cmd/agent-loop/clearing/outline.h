/* outline.h: the names that a source file declares, which stay in view when its text is cleared. */
#pragma once

#include "base/buf.h"

/* Starts with only the text, which it borrows. */
struct outline {
    struct span text;     /* what is left of it */
    struct span previous; /* the last line that was not blank */
    const char *closer;   /* of the docstring, comment or fenced example that is open, or NULL */
};

/* The next function, type, constant or top-level variable that the text declares, in any common
 * language; or missing. It goes by the look of the lines, so it may be wrong either way. */
struct span outline_next(struct outline *o);
