/* decoder.h: the body of a streamed answer in, a reply out. It does no I/O. */
#pragma once

#include "transfer/sse.h"
#include "wire/wire.h"

/* Starts as { .wire = wire, .reply.deltas = ..., .events = ... }. */
struct decoder {
    const struct wire *wire;
    struct buf *events; /* borrowed: where the vendor's own events go, one a line; or NULL */
    struct reply reply;
    struct sse sse;
    size_t event_count;
    size_t size;        /* of the reply, after the last feed */
    size_t barren;      /* bytes fed since that changed */
    struct buf opening; /* the body's start, in case it is no stream at all */
    struct buf scratch;

    /* Most events are the one before with another piece of text. These hold what stood around the
     * last piece, line ends and all, so that such an event need not be parsed. */
    struct buf before, after;
};

/* Once reply.over is set, further bytes are ignored. */
void decoder_feed(struct decoder *d, struct span bytes);
/* Says that no more will come. A reply that is not complete gets a fault. */
void decoder_end(struct decoder *d);
void decoder_free(struct decoder *d);

#define auto_decoder __attribute__((cleanup(decoder_free)))
