/* screen.h: what a terminal shows, and the rows that have scrolled away. Output is drawn on it
 * once, in order, so it is the same whenever somebody looks. */
#pragma once

#include "output/emulator.h"

/* A place in the scrollback, counted from the terminal's start. */
struct bookmark {
    int64_t row, offset;
};

#define BOOKMARK_NONE ((struct bookmark){ -1 })

struct screen {
    struct emulator *emulator; /* use screen_emulator() */
    struct buf backlog;        /* plain text that has yet to be drawn */
    int64_t backlog_lines;
    struct buf scrollback; /* up to end: for each row, whether it wraps, its JSON and a LF */
    struct bookmark oldest, end;
    int64_t lines, most_lines;
    bool homed;     /* the last piece took the cursor to the top corner */
    bool line_open; /* the last row of the scrollback goes on at the top of the screen */
};

/* s must stay in place until screen_close(). */
void screen_open(struct screen *s, struct size size, int64_t most_lines);
void screen_close(struct screen *s);
/* Text may end in the middle of a character. */
void screen_draw(struct screen *s, const struct sequence *piece);
/* Lent, with all the output so far drawn. */
struct emulator *screen_emulator(struct screen *s);

/* Appends the rows, each with its LF, but for blank ones at the end. */
void screen_text(struct screen *s, struct buf *out);
/* Adds the size, the cursor, the rows and some of the scrollback beyond *seen to an open JSON
 * object, as agent-term(1) describes a screen record. True if there is more of the scrollback. */
bool screen_emit(struct screen *s, struct bookmark *seen, struct buf *out);
