/* status.h: what the agent is doing and what it has used, in the shapes that the views need. */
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
