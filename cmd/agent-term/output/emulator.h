/* emulator.h: libvterm, behind a filter. Output is written by confined programs and drawn here,
 * outside the sandbox, and libvterm trusts it: too many parameters overrun an array, and a repeat
 * with nothing to repeat never ends. So it gets only valid text and listed sequences. */
#pragma once

#include <vterm.h>

#include "output/sequence.h"

struct size {
    int cols, rows;
};

struct emulator {
    VTerm *vt;
    VTermScreen *screen;
    struct size size;
    char repeatable; /* the last character, if it is printable ASCII */
};

/* callbacks is borrowed. */
struct emulator emulator_open(struct size size, const VTermScreenCallbacks *callbacks,
                              void *context);
/* Text must not end in the middle of a character. */
void emulator_write(struct emulator *e, struct span bytes);
VTermPos emulator_cursor(const struct emulator *e);
/* Fills size.cols cells. */
void emulator_row(const struct emulator *e, int row, VTermScreenCell cells[]);
/* Accepts one that is { 0 }. */
void emulator_close(struct emulator *e);

/* Appends what the cells show: a space for an empty one, and nothing for a wide one's other half.
 */
void cells_text(struct buf *out, const VTermScreenCell cells[], int count);
/* Takes spaces off the end. */
void cells_trim(struct buf *out);

/* Output as a person would have seen it, scrolling back. */

/* Appends lines, each with its LF. What was overwritten is gone, a line that the terminal wrapped
 * is whole again, and clearing the screen loses nothing. As in any scrollback, what full-screen
 * programs drew is left out: ends_full_screen says whether one is running where bytes end. */
void clean_render(struct buf *out, struct span bytes, struct size size, bool ends_full_screen);
