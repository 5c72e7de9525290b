/* grid.h: the cells of a screen. Each row knows whether its line goes on in the next one, so lines
 * can be read whole and laid out again at another width. Any place may be given: what lies outside
 * is left out. */
#pragma once

#include "base/buf.h"

struct size {
    int cols, rows;
};

struct place {
    int row, col;
};

/* The first seven are those of a screen record, in agent-term(1). */
enum {
    CELL_BOLD = 1,
    CELL_ITALIC = 2,
    CELL_UNDERLINE = 4,
    CELL_REVERSE = 8,
    CELL_STRIKE = 16,
    CELL_WIDE = 32,
    CELL_WRAPS = 64,
    CELL_TAIL = 128, /* a wide character's second column */
};

/* { 0 } is blank. */
struct cell {
    int32_t foreground, background; /* one more than a screen record's, so 0 is the default */
    uint8_t flags, len;
    char text[14]; /* a character and its marks */
};

struct row {
    struct cell *cells;
    int used; /* the cells from here on are blank, whatever they hold */
    bool wrapped;
};

/* Takes each row that leaves by the top. */
struct sink {
    void (*take)(void *context, const struct row *row);
    void *context;
};

struct grid {
    struct size size;
    struct row *rows;
    struct sink sink; /* may be { 0 } */
};

struct grid grid_open(struct size size, struct sink sink);
/* Accepts one that is { 0 }. */
void grid_close(struct grid *g);

void grid_put(struct grid *g, struct place at, const struct cell *cell);
/* Adds a combining mark to the character there, if it has room. */
void grid_mark(struct grid *g, struct place at, struct span mark);
/* These three leave cells of that background. Each range ends before its second number. */
void grid_erase(struct grid *g, int row, int from, int to, int32_t background);
/* A negative count moves rows down, and cells right. */
void grid_scroll_up(struct grid *g, int top, int bottom, int count, int32_t background);
void grid_shift_left(struct grid *g, struct place from, int count, int32_t background);

/* Which lines a resize cuts short, since their program will draw them again and counts on their
 * rows being where they were. The others are wrapped anew. */
enum crop { CROP_NONE, CROP_CURSOR_LINE, CROP_ALL };

/* *cursor stays with its character, and may start one past the last column. */
void grid_resize(struct grid *g, struct size size, enum crop crop, struct place *cursor);

/* How many rows there are down to the last with text. */
int grid_height(const struct grid *g);
/* Appends what the cells show. */
void cells_text(struct buf *out, const struct cell cells[], int count);
/* Appends a row's text. If it ends a line, that loses its last spaces and gains a LF. */
void row_text(struct buf *out, const struct row *row, bool ends_line);
