/* intake.h: a user's message on its way to the session: hooks, expansion, store. */
#pragma once

#include "machine/held.h"
#include "machine/job.h"

struct intake {
    struct held *message; /* NULL once it is stored or dropped */
    bool opens;           /* it starts the run, and so fails it if it is refused */
    struct buf text, literal;
    step *then;
};

/* Takes message. then follows whether it was stored or, steering, refused. */
void intake_begin(struct machine *m, struct held *message, bool opens, step *then);
/* After a failure: a steering message that was not stored goes back to the queue. */
void intake_abandon(struct machine *m);
/* Stores a message of the supervisor's own. */
__attribute__((format(printf, 2, 3))) void intake_nudge(struct machine *m, const char *format, ...);
void intake_free(struct intake *in);
