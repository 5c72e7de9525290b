/* theme.h: the colours that roles get. */
#pragma once

#include "draw/style.h"

struct theme {
    const char *name, *help;
    const char *colours[ROLE_COUNT]; /* SGR parameters, in the order of style.h; NULL for none */
};

/* Ends with { 0 }. */
extern const struct theme themes[];

/* The first theme, if there is none of that name. */
const struct theme *theme_named(const char *name);
/* Appends styled text as a terminal takes it, and ends in the default style. Without a theme, the
 * marks are just left out. */
void theme_paint(struct buf *out, const struct theme *theme, struct span styled);
