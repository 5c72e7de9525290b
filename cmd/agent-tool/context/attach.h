/* attach.h: the files that a message names as @PATH or @"PATH". */
#pragma once

#include "context/context.h"

/* Appends each file that typed names to text or, as a list's element, to images. A word that names
 * no file is only a word; a file that cannot be attached is an error, as is one outside the
 * workspace if remote. */
int attach_files(const struct context *c, struct span typed, bool remote, struct buf *text,
                 struct buf *images, struct error *err);
