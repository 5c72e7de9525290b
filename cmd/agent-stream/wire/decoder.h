/* decoder.h: the body of a streamed answer in, a reply out. It does no I/O. */
#pragma once

#include "transfer/sse.h"
#include "wire/reply.h"
#include "wire/wire.h"

/* Starts as { wire, reply }. */
struct decoder {
    const struct wire *wire;
    struct reply reply;
    struct sse sse;
    size_t event_count;
    size_t size;               /* of the reply, after the last feed */
    size_t fed_without_growth; /* bytes fed since that changed */
    struct buf opening;        /* the body's start, in case it is no stream at all */
};

/* Once reply.over is set, further bytes are ignored. */
void decoder_feed(struct decoder *d, struct span bytes);
/* Says that no more will come. A reply that is not complete gets a fault. */
void decoder_end(struct decoder *d);
void decoder_free(struct decoder *d);

#define auto_decoder __attribute__((cleanup(decoder_free)))

/* Appends the assistant record. Its calls get ids that are not keys of the object used_ids; with
 * NULL, the reply may make no calls. Of target, only wire is needed. */
void decoder_emit_reply(struct buf *out, const struct reply *r, const struct target *target,
                        const jv *used_ids);
/* Appends a tool_call record for each call of an assistant record, or an error tool_result for one
 * that cannot be run. */
void decoder_emit_calls(struct buf *out, struct record assistant);
