#include "wire/decoder.h"

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"
#include "wire/text_calls.h"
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
    d->fed_without_growth = size == d->size ? d->fed_without_growth + fed : 0;
    d->size = size;
    if (size > LARGEST_REPLY || r->count > MOST_BLOCKS)
        error_set(&r->fault.error, ERR_TOO_BIG,
                  "the reply is past the limit of %zu MiB or %d blocks", LARGEST_REPLY / MIB,
                  MOST_BLOCKS);
    /* Responses says the whole reply over again, up to four times. */
    else if (sse_held(&d->sse) > LIMIT_RECORD || d->fed_without_growth > LIMIT_RECORD + 4 * size)
        error_set(
            &r->fault.error, ERR_TOO_BIG,
            "the provider sent more than the limit of %zu MiB that added nothing to the reply",
            LIMIT_RECORD / MIB);
    else
        return;
    reply_empty(r); /* or every later request of the session would carry it */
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

static const char *const stop_names[] = {
    [STOP_END] = "end",         [STOP_TOOL_USE] = "tool_use", [STOP_LENGTH] = "length",
    [STOP_REFUSAL] = "refusal", [STOP_ERROR] = "error",       [STOP_CANCELLED] = "cancelled",
};

enum { BLOCK_LEVEL = 3 }; /* the record, its content and the block */

/* What the vendor wants back is left out if it would make the record too deep to be read. */
static void emit_extra(struct buf *out, const struct buf *members) {
    auto_buf struct buf block = { 0 };
    buf_printf(&block, "{%s}", buf_str(members));
    struct span text = buf_span(&block);
    if (check_json_within(BLOCK_LEVEL - 1, &text, &block, &(struct error){ 0 }) == 0)
        emit_raw(out, NULL, buf_span(members));
}

/* If mending makes JSON of all of *value, that replaces text, and *value is lent from there. */
static bool mend_arguments(struct span *value, struct buf *text) {
    auto_buf struct buf mended = { 0 };
    bool whole = text_calls_mend_json(&mended, *value) == value->len;
    struct span json = buf_span(&mended);
    if (!whole || check_json_within(BLOCK_LEVEL, &json, &mended, &(struct error){ 0 }) < 0)
        return false;
    buf_set(text, json);
    *value = buf_span(text);
    return true;
}

/* Reads a call's arguments into *text. On success *input is a raw object, lent from text. */
static int read_arguments(const struct block *b, struct buf *text, struct span *input,
                          struct error *err) {
    auto_buf struct buf quoted = { 0 };
    emit_quoted(&quoted, NULL, buf_span(&b->text));
    raw_text(text, buf_span(&quoted));
    struct span value = span_trim(buf_span(text));
    if (value.len == 0 || span_is(value, "null"))
        value = span_of("{}");
    if (check_json_within(BLOCK_LEVEL, &value, text, err) < 0 && !mend_arguments(&value, text))
        return -1;
    if (raw_kind(value) == RAW_STRING) { /* encoded twice */
        auto_buf struct buf inner = { 0 };
        raw_text(&inner, value);
        struct span decoded = span_trim(buf_span(&inner));
        value = mend_arguments(&decoded, text) ? decoded : value;
    }
    if (raw_kind(value) != RAW_OBJECT)
        return fail(err, ERR_INPUT, "not a JSON object");
    *input = value;
    return 0;
}

static bool repeats_a_call(const struct reply *r, const struct block *b) {
    for (const struct block *other = r->blocks; b->id.len && other < b; other++)
        if (span_equal(buf_span(&other->id), buf_span(&b->id)) &&
            span_equal(buf_span(&other->name), buf_span(&b->name)) &&
            span_equal(buf_span(&other->text), buf_span(&b->text)))
            return true;
    return false;
}

/* False if the call was cut off, and so is left out. */
static bool emit_call(struct buf *out, const struct reply *r, const struct block *b, const jv *used,
                      jv *given) {
    auto_buf struct buf text = { 0 };
    struct span input = span_of("{}"), id = buf_span(&b->id);
    struct error err;
    bool valid = read_arguments(b, &text, &input, &err) == 0;
    if (r->stop == STOP_LENGTH && (!valid || (b->text.len == 0 && b == &r->blocks[r->count - 1])))
        return false;

    emit_object(out, NULL);
    emit_str(out, "type", "tool_call");
    if (id.len && !json_true(*used, id.ptr) && wire_claim_id(given, id)) {
        emit_quoted(out, "id", id);
    } else {
        auto_mem char *fresh = mem_format("call_%.24s", id_token().text);
        emit_str(out, "id", fresh);
    }
    emit_quoted(out, "name", buf_span(&b->name));
    emit_raw(out, "input", input);
    if (!valid) {
        auto_mem char *why =
            mem_format("The call was not run: its arguments are %s. Call it again with one valid "
                       "JSON object. They began: %.*s",
                       err.message, SPAN_ARG(utf8_head(buf_span(&text), 400)));
        emit_str(out, "invalid", why);
    }
    emit_extra(out, &b->extra);
    emit_object_end(out);
    return true;
}

static void emit_words(struct buf *out, const struct block *b) {
    if (b->text.len + b->signature.len == 0 && (b->kind == BLOCK_TEXT || b->extra.len == 0))
        return;
    emit_object(out, NULL);
    emit_str(out, "type", b->kind == BLOCK_TEXT ? "text" : "thinking");
    emit_quoted(out, "text", buf_span(&b->text));
    if (b->signature.len)
        emit_quoted(out, "signature", buf_span(&b->signature));
    emit_extra(out, &b->extra);
    emit_object_end(out);
}

void decoder_emit_reply(struct buf *out, const struct reply *r, const struct target *target,
                        const jv *used) {
    enum stop stop = r->refused && r->stop < STOP_REFUSAL ? STOP_REFUSAL : r->stop;
    bool may_call = used && stop < STOP_REFUSAL;
    const struct block *cut = NULL;
    auto_jv jv given = jv_object();
    size_t start = out->len;

    emit_record(out, "assistant");
    emit_array(out, "content");
    for (size_t i = 0; i < r->count; i++) {
        const struct block *b = &r->blocks[i];
        if (b->kind != BLOCK_CALL)
            emit_words(out, b);
        else if (!may_call || repeats_a_call(r, b))
            continue;
        else if (!emit_call(out, r, b, used, &given))
            cut = b;
        else if (stop == STOP_END)
            stop = STOP_TOOL_USE;
    }
    emit_array_end(out);
    /* The name that was asked for, since that is what tells whose signatures these are. */
    if (target->model)
        emit_str(out, "model", target_name(target));
    else
        emit_quoted(out, "model", buf_span(&r->model));
    emit_str(out, "stop", stop_names[stop]);
    usage_emit(out, "usage", r->usage);
    if (r->reasoning_tokens > 0)
        emit_int(out, "reasoning_tokens", r->reasoning_tokens);
    emit_str(out, "api", target->wire->name);
    if (r->has_cost || target->facts.priced)
        emit_number(out, "cost_usd",
                    r->has_cost ? r->cost
                                : target_cost(target, r->usage) + search_cost(&r->search));
    search_emit(out, &r->search);
    if (r->reason.len)
        emit_quoted(out, "stop_reason", buf_span(&r->reason));
    if (r->continues && stop == STOP_END)
        emit_bool(out, "continues", true);
    if (cut)
        emit_quoted(out, "cut_call", buf_span(&cut->name));
    emit_extra(out, &r->extra);
    emit_object_end(out);

    /* Ids, names and what the vendor wants back were copied without a look. */
    auto_buf struct buf mended = { 0 };
    struct span record = span_skip(buf_span(out), start);
    struct error err;
    if (check_json(&record, &mended, &err) == 0 && mended.len) {
        buf_resize(out, start);
        buf_add(out, record);
    }
    buf_putc(out, '\n');
}

void decoder_emit_calls(struct buf *out, struct record assistant) {
    for (struct raw_walk w = raw_walk(record_get(assistant, "content")); raw_next(&w);) {
        struct part call = part_of(w.value);
        if (!raw_is(call.type, "tool_call"))
            continue;
        auto_mem char *invalid = raw_dup(raw_get(w.value, "invalid"));
        if (invalid) {
            record_failed_call(out, w.value, invalid);
            continue;
        }
        emit_record(out, "tool_call");
        emit_raw(out, "id", call.id);
        emit_raw(out, "name", call.name);
        emit_raw(out, "input", call.input);
        emit_end(out);
    }
}
