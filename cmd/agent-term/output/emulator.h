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
void emulator_draw(struct emulator *e, const struct sequence *s);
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
