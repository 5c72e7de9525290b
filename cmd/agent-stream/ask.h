/* ask.h: one request to the model, repeated until it is answered or the retries are spent. */
#pragma once

#include "client/client.h"
#include "conversation/body.h"
#include "output.h"

/* All of it is borrowed. */
struct request {
    const struct conversation *conversation;
    struct body *body;                      /* the conversation's */
    const struct conversation *prompt_from; /* whose prompt and tools go with it */
    struct span system;                     /* a raw string in place of that prompt, or missing */
    const char *session_id;
    bool aside, deltas;
    bool *down; /* if another model could answer: set when this one is down or out of quota */
    bool no_calls;
};

/* Brings q's body up to date. With only_warms it asks for no reply. */
void ask_build(const struct client *c, const struct request *q, bool only_warms);
/* Sends deltas and retries to out as they come. Appends the assistant record to *assistant if the
 * reply began, even when it then failed. */
int ask(struct client *c, const struct request *q, struct output *out, struct buf *assistant,
        struct error *err);
