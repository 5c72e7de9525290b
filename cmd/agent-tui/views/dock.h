/* dock.h: what the views show beside the cards: the status, and the editor, picker or question. */
#pragma once

#include "app/app.h"

/* Whether anything on the screen moves by itself. */
bool status_moves(struct app *a);
/* Appends the spinner, the phase and the time; or nothing, if there is nothing to tell. */
void status_activity(struct app *a, struct buf *out);
/* The inline view's three lines. */
void status_lines(const struct app *a, int width, struct rows *out);
/* The full-screen view's last row, and its side panels. */
void status_bar(struct app *a, int width, struct rows *out);
void status_panels(const struct app *a, int width, struct rows *out);

/* What stands between two rules: the editor, with waiting messages and hints above it; or else a
 * picker, or a question. Keeps to `most` rows, if that is at all possible. */
void dock_render(struct app *a, int width, size_t most, struct rows *out);
