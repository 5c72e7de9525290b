/* theme.h: the colours that roles and tints stand for, and styled text as a terminal takes it. */
#pragma once

#include "draw/text.h"

/* Colours are 0xRRGGBB. */
enum { COLOUR_UNKNOWN = -1, COLOUR_NIGHT = 0x1c1c1c, COLOUR_WHITE = 0xffffff };

struct theme {
    const char *name, *help;
    const char *colours[ROLE_COUNT]; /* SGR parameters, by role; NULL for none */
    int32_t background;              /* that it is made for, or COLOUR_UNKNOWN */
    bool untinted;
};

/* Ends with { 0 }. */
extern const struct theme themes[];

/* The first theme, if there is none of that name. */
const struct theme *theme_named(const char *name);

/* Green makes most of the brightness. */
static inline bool colour_is_light(int32_t colour) {
    return colour != COLOUR_UNKNOWN && (colour >> 8 & 0xff) >= 0x80;
}

/* A theme, on one terminal. */
struct palette {
    const struct theme *theme; /* NULL writes no styles */
    bool upright;              /* underline what should be in italics, unless it is an aside */
    int colours;               /* how many the terminal has: 16, 256 or more */
    int32_t background;        /* the terminal's, or COLOUR_UNKNOWN */
};

/* Appends styled text, and ends in the default style. With tabs, a tab's spaces are the tab. */
void theme_paint(struct buf *out, const struct palette *p, bool tabs, struct span styled);
/* Appends what erases the rest of the cursor's row, in the tint that styled ends in. */
void theme_erase(struct buf *out, const struct palette *p, struct span styled);

static inline void theme_strip(struct buf *out, struct span styled) {
    theme_paint(out, &(struct palette){ 0 }, false, styled);
}
