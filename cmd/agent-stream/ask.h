/* ask.h: one question to the model, repeated until it is answered or there is no more hope. */
#pragma once

#include "client.h"
#include "output.h"
#include "talk/body.h"

/* All of it is borrowed. */
struct question {
    const struct history *history;
    struct body *body;             /* the history's */
    const struct history *setting; /* whose prompt and tools go with it; may be history itself */
    struct span system;            /* a raw string in place of that prompt, or missing */
    const char *session_id;
    bool aside, deltas;
};

/* Sends deltas and retries to out as they come. Appends the assistant record to *assistant if the
 * reply began, even when it then failed. */
int ask(struct client *c, const struct question *q, struct output *out, struct buf *assistant,
        struct error *err);
