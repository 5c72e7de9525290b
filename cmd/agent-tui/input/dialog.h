/* dialog.h: puts the first of the chat's open questions to the user. */
#pragma once

#include "draw/rows.h"
#include "input/keys.h"

struct app;

/* Starts as { 0 }. */
struct dialog {
    struct buf question; /* the record that the rest is about */
    struct rows detail;
    int width;
    size_t selected, scrolled, page;
    bool focused, announced;
};

/* A question does not take the keyboard from someone who is in the middle of typing, lest the next
 * letter answer it. When it will, by clock_ms(); CLOCK_NEVER if none is waiting to. */
int64_t dialog_due(struct app *a);
bool dialog_has_focus(struct app *a);
void dialog_press(struct app *a, const struct press *press);
void dialog_render(struct app *a, int width, size_t most, struct rows *out);

/* Without a keyboard: appends the question as lines of text if it is new, and takes the answer. */
bool dialog_announce(struct app *a, struct buf *out);
void dialog_line(struct app *a, struct span line);
void dialog_free(struct dialog *d);
