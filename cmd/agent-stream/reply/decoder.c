#include "reply/decoder.h"

#include "base/limits.h"
#include "json/raw.h"

/* Half of a record's limit, since calls are escaped again when they go back. */
#define LARGEST_REPLY (LIMIT_RECORD / 2)
#define MOST_BLOCKS 10000
#define OPENING_SIZE (64 * KIB)

static void take_event(struct decoder *d, struct span data) {
    struct reply *r = &d->reply;
    d->event_count++;
    data = span_trim(data);
    if (span_is(data, "[DONE]")) {
        r->over = true;
        r->complete |= d->wire->ends_at_done && r->count + r->undecided.len > 0;
        return;
    }
    if (data.len)
        d->wire->decode(r, data);
}

/* Whether the body is a page or a JSON text. */
static bool is_document(const struct decoder *d) {
    struct span opening = span_trim(buf_span(&d->opening));
    return d->event_count == 0 && opening.len && *opening.ptr && strchr("{[<", *opening.ptr);
}

static void keep_within_limits(struct decoder *d, size_t fed) {
    struct reply *r = &d->reply;
    size_t size = reply_size(r);
    d->barren = size == d->size ? d->barren + fed : 0;
    d->size = size;
    if (size > LARGEST_REPLY || r->count > MOST_BLOCKS)
        error_set(&r->fault.error, ERR_TOO_BIG,
                  "the reply is past the limit of %zu MiB or %d blocks", LARGEST_REPLY / MIB,
                  MOST_BLOCKS);
    /* Responses says the whole reply over again, up to four times. */
    else if (sse_held(&d->sse) > LIMIT_RECORD || d->barren > LIMIT_RECORD + 4 * size)
        error_set(
            &r->fault.error, ERR_TOO_BIG,
            "the provider sent more than the limit of %zu MiB that added nothing to the reply",
            LIMIT_RECORD / MIB);
    else
        return;
    reply_empty(r); /* or a runaway would weigh on its session for good */
    r->fault.transient = r->complete = false;
    r->over = true;
}

void decoder_feed(struct decoder *d, struct span bytes) {
    struct reply *r = &d->reply;
    if (r->over)
        return;
    sse_feed(&d->sse, bytes);
    for (struct span data; !r->over && sse_next(&d->sse, &data);)
        take_event(d, data);
    if (d->event_count == 0) {
        buf_add(&d->opening, span_head(bytes, OPENING_SIZE - d->opening.len));
        r->over = d->opening.len == OPENING_SIZE && is_document(d);
    }
    if (!r->over)
        keep_within_limits(d, bytes.len);
}

static void explain_silence(struct decoder *d) {
    struct fault *fault = &d->reply.fault;
    if (is_document(d)) {
        fault_read(fault, 0, buf_span(&d->opening));
        if (fault->error.kind == ERR_PROVIDER && !fault->transient)
            error_set(&fault->error, ERR_PROVIDER,
                      "the answer is not a stream of events (%s); check base_url and any proxy",
                      fault->error.message);
    } else if (d->event_count > 1 && !d->reply.begun) {
        error_set(&fault->error, ERR_PROVIDER, "no event was of the '%s' protocol; check --api",
                  d->wire->name);
    } else {
        fault_transient(fault, ERR_NETWORK, "the stream ended before the reply did");
    }
}

void decoder_end(struct decoder *d) {
    struct reply *r = &d->reply;
    if (d->wire->conclude)
        d->wire->conclude(r);
    for (size_t i = 0; i < r->count; i++)
        reply_settle(r, &r->blocks[i]);
    if (!r->complete && !r->fault.error.kind)
        explain_silence(d);
    if (!r->complete)
        r->stop = r->fault.error.kind == ERR_CANCELLED ? STOP_CANCELLED : STOP_ERROR;
    r->over = true;
}

void decoder_free(struct decoder *d) {
    reply_free(&d->reply);
    sse_free(&d->sse);
    buf_free(&d->opening);
    *d = (struct decoder){ 0 };
}
