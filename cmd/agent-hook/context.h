/* context.h: what all parts of the stage share: its setup, and its way out. */
#pragma once

#include "config/setup.h"

struct context {
    struct setup setup;
    struct buf out;     /* records for stdout */
    struct buf returns; /* records from plugins, for the gate */
    bool deserted;      /* the input has ended, so no answer or result will come */
};

/* Tells the user: in a notice under a supervisor, and otherwise on stderr, since a filter's output
 * is often saved. level is "info" or "warning". */
__attribute__((format(printf, 3, 4))) void context_tell(struct context *c, const char *level,
                                                        const char *format, ...);
