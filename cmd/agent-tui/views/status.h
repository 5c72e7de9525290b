/* status.h: the state of the run and the session, as the footer and the side panel tell it. */
#pragma once

#include "app/app.h"

/* Whether anything on the screen moves by itself. */
bool status_moves(struct app *a);
/* Appends the spinner, the phase and the time; or nothing, if there is nothing to tell. */
void status_activity(struct app *a, struct buf *out);
/* One row. What matters least is left out, whole, until the rest fits. */
void status_footer(const struct app *a, int width, struct rows *out);

/* Parts of it, for the panel. */
void status_place(const struct app *a, struct buf *out);
void status_model(const struct app *a, struct buf *out);
void status_tokens(const struct app *a, struct buf *out);
