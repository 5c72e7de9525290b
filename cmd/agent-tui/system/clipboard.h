/* clipboard.h: the desktop's clipboard, for what a terminal cannot paste. */
#pragma once

#include "base/error.h"

/* Puts its image in a new, private file that can be attached. The caller owns the path. */
char *clipboard_save_image(struct error *err);
