/* external.h: the user's own editor. */
#pragma once

#include "base/error.h"

struct app;

/* Gives the terminal to $VISUAL or $EDITOR, on a private Markdown file that holds *text, and then
 * puts the file's contents there. */
int external_edit(struct app *a, struct buf *text, struct error *err);
