/* external.h: the user's own editor. */
#pragma once

#include "base/error.h"

struct app;

/* Puts text in a new, private Markdown file. The caller owns its path. */
char *external_write(struct span text, struct error *err);
/* Gives the terminal to $VISUAL or $EDITOR, on such a file of *text, and then puts the file's
 * contents there. */
int external_edit(struct app *a, struct buf *text, struct error *err);
