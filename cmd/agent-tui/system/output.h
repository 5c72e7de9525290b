/* output.h: stdout, written so that a terminal or a reader that has stalled holds nothing up. */
#pragma once

#include "io/fd.h"
#include "io/waits.h"

struct output {
    struct outbox box;
    bool stalled; /* we gave up waiting for it, and will not wait again */
};

void output_open(struct output *o);
/* Takes the contents of bytes, and writes what stdout accepts now. */
int output_send(struct output *o, struct buf *bytes, struct error *err);
/* Ready when more can be sent. */
void output_watch(const struct output *o, struct waits *w, bool *ready);
/* Sends bytes, and waits until all has gone. If we are in a hurry, or a signal asks us to end, a
 * second without progress is too long: the rest is dropped, and the result is false. */
bool output_finish(struct output *o, struct buf *bytes, bool hurried);
void output_free(struct output *o);

static inline bool output_is_behind(const struct output *o) {
    return outbox_waiting(&o->box) > 0;
}
