/* external.h: the user's other programs: the editor, and the desktop's clipboard. */
#pragma once

#include "base/error.h"

struct app;

/* Puts text in a new, private Markdown file. The caller owns its path. */
char *external_write(struct span text, struct error *err);
/* Gives the terminal to $VISUAL or $EDITOR, on such a file of *text, and then puts the file's
 * contents there. */
int external_edit(struct app *a, struct buf *text, struct error *err);

/* Puts the clipboard's image in a new, private file that can be attached. The caller owns the path.
 */
char *clipboard_save_image(struct error *err);
