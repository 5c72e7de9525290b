/* exchange.h: one request and its answer, and what a server may say in between, on any transport.
 */
#pragma once

#include "protocol.h"
#include "transfer/transfer.h"

/* Whoever waits for a server. Either member may be NULL. */
struct waiter {
    const struct transfer_watch *watch;
    void (*progress)(void *context, struct span line); /* gets watch's context */
};

/* Start it as { 0 } and set the first three. */
struct exchange {
    int64_t id, timeout_ms;
    const struct waiter *waiter;
    int64_t deadline, last_deadline; /* progress moves the first, as far as the second */
    enum { EXCHANGE_OPEN, EXCHANGE_RESULT, EXCHANGE_ERROR } state;
    struct buf answer; /* the raw result or error */
    bool alone;        /* it has a channel to itself, so an error with no id is its own */
    bool tools_changed;
    struct buf scratch;
};

void exchange_begin(struct exchange *x);
/* Takes one message from the server, and appends to replies what must be sent back. False if the
 * text is no message. */
bool exchange_take(struct exchange *x, struct span text, struct buf *replies);
/* The code of an error answer, or 0. */
int64_t exchange_code(const struct exchange *x);
void exchange_free(struct exchange *x);

#define auto_exchange __attribute__((cleanup(exchange_free)))
