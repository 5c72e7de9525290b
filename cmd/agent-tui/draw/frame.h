/* frame.h: turns styled rows into the fewest bytes that get them on the screen. */
#pragma once

#include "draw/rows.h"
#include "draw/theme.h"

/* A frame moves only relative to the cursor and never clears the screen, so whatever lies above its
 * rows, and the scrollback, are left alone. It does no I/O. Starts as { .width = columns }, with
 * the cursor at the start of an empty line. */
struct frame {
    int width;
    struct palette palette;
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
/* Erases the frame and that many rows above it, or up to the top of the screen. */
void frame_erase(struct frame *f, size_t above, struct buf *out);
/* Someone else has written to the terminal: start again from where the cursor is. */
void frame_forget(struct frame *f);
