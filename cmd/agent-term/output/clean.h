/* clean.h: output as a person would have seen it, scrolling back. */
#pragma once

#include "output/emulator.h"

/* Appends lines, each with its LF. What was overwritten is gone, a line that the terminal wrapped
 * is whole again, and clearing the screen loses nothing. As in any scrollback, what full-screen
 * programs drew is left out: ends_full_screen says whether one is running where bytes end. */
void clean_render(struct buf *out, struct span bytes, struct size size, bool ends_full_screen);
