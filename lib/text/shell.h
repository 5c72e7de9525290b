/* shell.h: commands for a user or a model to paste into a shell. */
#pragma once

#include "base/buf.h"

/* Appends one word, after a space unless line is empty, and quoted if it needs that. */
void shell_add_word(struct buf *line, const char *word);
