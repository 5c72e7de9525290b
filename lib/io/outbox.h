/* outbox.h: output for a non-blocking descriptor, so that a slow reader never stalls a poll loop.
 * Append to data, call outbox_send(), and poll for POLLOUT while outbox_waiting() is not 0. */
#pragma once

#include "base/error.h"

/* Starts as { .fd = fd }, which it borrows. */
struct outbox {
    int fd;
    struct buf data;
    size_t sent;
};

static inline size_t outbox_waiting(const struct outbox *o) {
    return o->data.len - o->sent;
}

/* Writes what the descriptor takes now. A reader that has left is ERR_CLOSED. */
int outbox_send(struct outbox *o, struct error *err);
void outbox_free(struct outbox *o);
