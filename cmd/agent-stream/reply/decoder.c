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
    /* The wire reads the text as it came: mending would spoil a character that is split. */
    struct span mended = data;
    struct error err;
    if (data.len == 0)
        return;
    if (check_json(&mended, &d->scratch, &err) < 0) {
        /* Skipping it could lose a piece of a call's arguments, and still leave them valid. */
        fault_transient(&r->fault, ERR_PROVIDER, "the provider sent an event that is %s: %.*s",
                        err.message, SPAN_ARG(span_head(data, 200)));
        r->stop = STOP_ERROR;
        r->over = true;
        return;
    }
    if (d->events) {
        buf_add(d->events, mended);
        buf_putc(d->events, '\n');
    }
    d->wire->decode(r, data);
}

/* Takes the next event, and makes it the pattern if it did nothing but add a piece of text. */
static bool take_next(struct decoder *d) {
    struct reply *r = &d->reply;
    size_t additions = r->additions, blocks = r->count;
    struct span ahead = sse_ahead(&d->sse), data;
    if (!sse_next(&d->sse, &data))
        return false;
    take_event(d, data);

    buf_resize(&d->before, 0);
    buf_resize(&d->after, 0);
    bool in_place = (uintptr_t)data.ptr - (uintptr_t)ahead.ptr < ahead.len;
    if (d->events || r->additions != additions + 1 || r->count != blocks || !in_place)
        return true;
    buf_add(&d->before, span_between(ahead.ptr, r->last_piece.ptr));
    buf_add(&d->after, span_between(r->last_piece.ptr + r->last_piece.len, sse_ahead(&d->sse).ptr));
    return true;
}

static bool pass_over(struct span *rest, const struct buf *bytes) {
    if (rest->len < bytes->len || memcmp(rest->ptr, bytes->data, bytes->len) != 0)
        return false;
    *rest = (struct span){ rest->ptr + bytes->len, rest->len - bytes->len };
    return true;
}

/* Takes the events that are the pattern, to the byte, but for their text. */
static void take_repeats(struct decoder *d) {
    struct reply *r = &d->reply;
    if (d->before.len == 0 || r->over || r->blocks[r->last_block].held.len)
        return;
    struct span ahead = sse_ahead(&d->sse);
    size_t taken = 0;
    for (struct span rest = ahead; pass_over(&rest, &d->before); d->event_count++) {
        struct span piece = check_clean_string(rest);
        if (piece.len <= 2)
            break;
        rest = (struct span){ rest.ptr + piece.len, rest.len - piece.len };
        if (!pass_over(&rest, &d->after))
            break;
        reply_add_clean(r, &r->blocks[r->last_block],
                        (struct span){ piece.ptr + 1, piece.len - 2 });
        taken = ahead.len - rest.len;
    }
    sse_pass(&d->sse, taken);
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
    do
        take_repeats(d);
    while (!r->over && take_next(d));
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
    buf_free(&d->scratch);
    buf_free(&d->before);
    buf_free(&d->after);
    *d = (struct decoder){ 0 };
}
