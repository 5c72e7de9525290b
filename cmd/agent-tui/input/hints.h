/* hints.h: the commands or files that match what is being typed, just above the editor. */
#pragma once

#include "edit/menu.h"
#include "proc/capture.h"

struct app;

/* Starts as { 0 }. */
struct hints {
    struct menu *shown; /* one of the two below, or NULL */
    struct menu commands, files;
    struct buf word; /* that they are for, with its / or @ */
    bool dismissed;
    struct capture listing; /* of the files; it runs each time that an @ word is begun */
};

/* Follows the editor. */
void hints_update(struct app *a);
/* What there is to offer has changed. */
void hints_refresh(struct app *a);
/* Hides them until the word changes. False if none were shown. */
bool hints_dismiss(struct app *a);
/* Puts the selected one in the editor. False if there was none, or if the text is being sent and
 * may now go. */
bool hints_accept(struct app *a, bool sending);
/* Reads from the listing. */
void hints_step(struct app *a);
void hints_free(struct hints *h);
