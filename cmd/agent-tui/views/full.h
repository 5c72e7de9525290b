/* full.h: what keys and the mouse can do to the full-screen view. In any other, they do nothing. */
#pragma once

struct app;

/* Up if rows is negative. At the end, the view follows what comes. */
void full_scroll(struct app *a, int rows);
/* Opens or folds the card there. */
void full_click(struct app *a, int row, int column);
