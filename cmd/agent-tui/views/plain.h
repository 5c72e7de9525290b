/* plain.h: where the plain view has got to. */
#pragma once

#include "base/buf.h"

struct app;

struct plain_view {
    bool greeted, prompted, mid_line;
    struct buf echoed; /* the last line of input, which need not be shown again as a message */
};

/* A line of input has come. It is written out, unless the terminal has done that. */
void plain_echo(struct app *a, struct span line);
