/* emulator.h: libvterm interprets output, and draws on a grid of ours. Its own screen would not do:
 * in the versions that distributions ship, that cannot wrap lines anew, and knows the width of no
 * recent emoji.
 *
 * Output is written by confined programs and drawn here, outside the sandbox, and libvterm trusts
 * it: too many parameters overrun an array, and a repeat with nothing to repeat never ends. So it
 * gets only ASCII, two other characters and listed sequences. */
#pragma once

#include "output/grid.h"
#include "output/sequence.h"

struct emulator;

/* The caller owns the result. sink gets the rows that scroll away, but for a full-screen
 * program's. No size, here or later, may have more than TERM_MOST_ROWS. */
struct emulator *emulator_open(struct size size, struct sink sink);
/* Accepts NULL. */
void emulator_close(struct emulator *e);

/* Text must not end in the middle of a character. */
void emulator_draw(struct emulator *e, const struct sequence *s);
/* editing says that a line editor has the keyboard, and will draw its line again. */
void emulator_resize(struct emulator *e, struct size size, bool editing);

/* What shows now, lent until e changes. */
const struct grid *emulator_grid(const struct emulator *e);
struct place emulator_cursor(const struct emulator *e);
