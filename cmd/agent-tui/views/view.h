/* view.h: the ways of showing the one model. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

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
