/* frame.h: turns styled rows into the fewest bytes that get them on the screen, in the colours of a
 * theme. */
#pragma once

#include "draw/rows.h"
#include "draw/text.h"

struct theme {
    const char *name, *help;
    const char *colours[ROLE_COUNT]; /* SGR parameters, by role; NULL for none */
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

/* A frame moves only relative to the cursor and never clears the screen, so whatever lies above its
 * rows, and the scrollback, are left alone. It does no I/O. Starts as { .width = columns }, with
 * the cursor at the start of an empty line. */
struct frame {
    int width;
    const struct theme *theme;
    bool upright; /* underline what should be in italics */
    struct rows shown;
    size_t row; /* of the cursor, within shown */
    int column;
    bool stale; /* set it to have every row written again */
};

/* Appends one synchronized update, or nothing if nothing has changed. The first `leaving` rows are
 * then forgotten, to scroll away in their time. The rest must be no more than the screen holds. */
void frame_update(struct frame *f, const struct rows *rows, size_t leaving, struct buf *out);
/* The terminal has a new width. One that reflows has folded the rows that no longer fit. */
void frame_resize(struct frame *f, int width, bool reflows, struct buf *out);
/* Someone else has written to the terminal: start again from where the cursor is. */
void frame_forget(struct frame *f);
