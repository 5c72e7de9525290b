/* dialog.h: puts the first of the chat's open questions to the user.
 * No key that was meant for something else may answer it. So it stands above the editor at first,
 * and takes the keyboard only after a pause: by itself if nothing is being written, else on Tab.
 * Even then an answer takes two keys: a letter or an arrow to choose, and Enter. If other text
 * follows the letter, both go to the editor. */
#pragma once

#include "draw/rows.h"
#include "terminal/keys.h"

struct app;

/* Starts as { 0 }. */
struct dialog {
    struct buf question; /* the record that the rest is about */
    struct rows detail;
    int width;
    const struct choice *selected; /* NULL until the user picks one */
    size_t scrolled, page;
    int64_t quiet_since; /* its first showing or the last key, by clock_ms(); 0 until it is shown */
    bool ripe;           /* it has been in sight through a pause */
    bool held;           /* the selected choice's letter was typed, and may yet start a message */
    bool focused, announced;
    bool telling;      /* the editor holds the words for a denial */
    struct buf edited; /* a plan as the user has rewritten it; or empty */
};

/* When dialog_step() has work, by clock_ms(); or CLOCK_NEVER. */
int64_t dialog_due(struct app *a);
/* Call it only when no key waits to be read. */
void dialog_step(struct app *a);
bool dialog_has_focus(struct app *a);
/* Is shown every press. False if it is for the editor or the picker. */
bool dialog_press(struct app *a, const struct press *press);
void dialog_render(struct app *a, int width, size_t most, struct rows *out);
/* How to answer, for the rule below the choices. Static. */
const char *dialog_hint(const struct app *a, int width);

/* Without a keyboard: appends the question as lines of text if it is new, and takes the answer. */
bool dialog_announce(struct app *a, struct buf *out);
bool dialog_is_new(struct app *a);
/* False if the line is a message or a command, and no attempt at an answer. */
bool dialog_line(struct app *a, struct span line);
/* The question starts afresh, as if it had not been shown. An edit of its plan stays. */
void dialog_restart(struct dialog *d);
void dialog_free(struct dialog *d);
