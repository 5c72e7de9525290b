/* screen.h: puts the app's view on the terminal, and takes it off again for whatever else needs it.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct app;

/* What someone who has gone to another window can tell: the title, and the bell. */
struct attention {
    char *title;        /* the one that is set, or NULL */
    int64_t pressed_at; /* the last key */
    int state;
};

/* Both append to the app's output. Leaving puts the former title back. */
void attention_leave(struct app *a);

int screen_enter(struct app *a, struct error *err);
/* Leaves the terminal as it was found, with the cursor below all that stays. */
void screen_leave(struct app *a);
/* Sends what has changed, of which some may have to wait in a->output. */
int screen_paint(struct app *a, struct error *err);
void screen_resize(struct app *a);
/* When a window that was made narrower counts as left alone, by clock_ms(). */
int64_t screen_calm_at(const struct app *a);
void screen_redraw(struct app *a);
void screen_set_mouse(struct app *a);

/* Leaves, and lets job control work as usual until screen_return(). */
void screen_lend(struct app *a);
void screen_return(struct app *a);
/* Stops our process group, and comes back when that is continued. */
void screen_suspend(struct app *a);
