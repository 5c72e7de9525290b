/* clean.h: output as a person would have seen it, scrolling back. */
#pragma once

#include "output/recording.h"

/* Appends the lines between two offsets, each with its LF, drawn at the sizes that the terminal had
 * then. What was overwritten is gone, a line that the terminal wrapped is whole again, and clearing
 * the screen loses nothing. As in any scrollback, what full-screen programs drew is left out. */
void clean_render(struct buf *out, const struct recording *h, int64_t from, int64_t to);
