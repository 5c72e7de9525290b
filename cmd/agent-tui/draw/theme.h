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
 * marks are just left out. If upright, italics are underlined, unless they are an aside. */
void theme_paint(struct buf *out, const struct theme *theme, bool upright, struct span styled);

static inline void theme_strip(struct buf *out, struct span styled) {
    theme_paint(out, NULL, false, styled);
}
