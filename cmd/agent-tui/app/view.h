/* view.h: the ways of showing the one model. */
#pragma once

#include "base/buf.h"

struct app;
struct card;

struct view {
    /* Both append to the app's output. leave is optional. */
    void (*paint)(struct app *a);
    void (*leave)(struct app *a);
    bool keyboard; /* it reads keys */
    bool styled;   /* it writes control sequences */
};

/* History goes to the scrollback, with a live area below; for a filter, without the editor. */
extern const struct view view_inline, view_inline_filter;
/* The same cards for a pipe or a file: each row once, with no styles. */
extern const struct view view_piped;
extern const struct view view_full;
/* Lines of text; the first prompts for lines of input. */
extern const struct view view_plain, view_plain_filter;

/* The full-screen view's place in the transcript. */
struct scroll {
    bool held;            /* otherwise it follows the end */
    size_t card, row;     /* at the top */
    long moved;           /* rows that the next paint is to move by */
    struct card **owners; /* of the rows on the screen */
    size_t rows;
};

/* These two do nothing in any other view. At the end, the view follows what comes. */
void full_scroll(struct app *a, int rows);           /* up if negative */
void full_click(struct app *a, int row, int column); /* opens or folds the card there */

/* Where the plain view has got to. */
struct plain_view {
    bool greeted, prompted, mid_line;
    struct buf echoed; /* the last line of input, which need not be shown again as a message */
};

/* A line of input has come. It is written out, unless the terminal has done that. */
void plain_echo(struct app *a, struct span line);
