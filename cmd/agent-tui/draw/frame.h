/* frame.h: turns the rows that should be on the screen into the fewest bytes that get them there.
 * It moves only relative to the cursor and never clears the screen, so whatever lies above its
 * rows, and the scrollback, are left alone. No I/O happens here. */
#pragma once

#include "draw/rows.h"
#include "draw/theme.h"

/* Starts as { .width = columns }, with the cursor at the start of an empty line. */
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
