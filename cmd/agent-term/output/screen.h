/* screen.h: what a terminal shows now. Drawing every byte would cost several times what reading it
 * does, so the screen is drawn from the recording when somebody looks, and skips what has scrolled
 * far away. */
#pragma once

#include "output/emulator.h"
#include "output/recording.h"

enum { SCREEN_SCROLLBACK = 1000 };

/* Starts as { 0 }, and must stay in place. */
struct screen {
    struct emulator emulator;
    int64_t drawn;    /* the offset that it has reached */
    bool watched;     /* rows that scroll away are kept, for frames */
    int64_t scrolled; /* counts those; it jumps where some are missing */
    int64_t oldest;
    char **scrollback;
};

/* Draws up to offset to, which is not within a sequence, and at which modes hold. The functions
 * below need it first. After a change of size, call screen_forget(). */
void screen_update(struct screen *s, const struct recording *h, int64_t to, struct size size,
                   const struct modes *modes);
/* Appends the rows, each with its LF, but for blank ones at the end. */
void screen_text(const struct screen *s, struct buf *out);
/* Adds cols, rows, cursor, lines and, beyond *seen, scrolled rows to an open JSON object, as
 * agent-term(1) describes a screen record. *seen starts as -1. */
void screen_emit(const struct screen *s, int64_t *seen, struct buf *out);
/* Frees all. The next update draws it afresh. */
void screen_forget(struct screen *s);
