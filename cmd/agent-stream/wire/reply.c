#include "wire/reply.h"

#include <strings.h>

#include "base/mem.h"
#include "record/record.h"
#include "text/text.h"

/* The fields are found in the text as it came, since mending would spoil a split character. */
bool reply_read_event(struct reply *r, struct span event, const struct check_field *fields,
                      void *found) {
    auto_buf struct buf mended = { 0 };
    struct error err;
    if (check_json_fields(&event, &mended, fields, found, &err) < 0) {
        /* Skipping it could lose a piece of a call's arguments, and still leave them valid. */
        fault_transient(&r->fault, ERR_PROVIDER, "the provider sent an event that is %s: %.*s",
                        err.message, SPAN_ARG(span_head(event, 200)));
        r->stop = STOP_ERROR;
        r->over = true;
        return false;
    }
    if (r->events) {
        buf_add(r->events, event);
        buf_putc(r->events, '\n');
    }
    return true;
}

struct block *reply_open(struct reply *r, enum block_kind kind, int64_t key) {
    r->blocks = mem_grow(r->blocks, r->count, sizeof *r->blocks);
    r->blocks[r->count] = (struct block){ .kind = kind, .key = key };
    r->begun = true;
    return &r->blocks[r->count++];
}

struct block *reply_find(struct reply *r, enum block_kind kind, int64_t key) {
    for (size_t i = r->count; i-- > 0;)
        if (r->blocks[i].kind == kind && r->blocks[i].key == key)
            return &r->blocks[i];
    return NULL;
}

struct block *reply_block(struct reply *r, enum block_kind kind, int64_t key) {
    struct block *found = reply_find(r, kind, key);
    return found ? found : reply_open(r, kind, key);
}

static void reply_add_clean(struct reply *r, struct block *b, struct span clean) {
    buf_add(&b->text, clean);
    if (!r->deltas || b->kind == BLOCK_CALL || clean.len == 0)
        return;
    if (b->kind == BLOCK_TEXT)
        buf_puts(r->deltas, "{\"type\":\"text_delta\",\"text\":\"");
    else
        buf_puts(r->deltas, "{\"type\":\"thinking_delta\",\"text\":\"");
    buf_add(r->deltas, clean);
    buf_puts(r->deltas, "\"}\n");
}

/* Without a high surrogate or the first bytes of a character at its end. */
static struct span whole_characters(struct span escaped) {
    if (escaped.len < 6)
        return utf8_complete(escaped);
    const char *last = escaped.ptr + escaped.len - 6, *slashes = last;
    while (slashes > escaped.ptr && slashes[-1] == '\\')
        slashes--;
    bool high = strncasecmp(last, "\\ud", 3) == 0 && strchr("89abAB", last[3]);
    return high && (last - slashes) % 2 == 0 ? span_between(escaped.ptr, last)
                                             : utf8_complete(escaped);
}

static void release(struct reply *r, struct block *b, size_t count) {
    auto_buf struct buf mended = { 0 };
    check_mend(&mended, span_head(buf_span(&b->held), count));
    buf_drop(&b->held, count);
    reply_add_clean(r, b, buf_span(&mended));
}

void reply_add_escaped(struct reply *r, struct block *b, struct span escaped) {
    buf_add(&b->held, escaped);
    release(r, b, whole_characters(buf_span(&b->held)).len);
}

void reply_settle(struct reply *r, struct block *b) {
    release(r, b, b->held.len);
}

void reply_add(struct reply *r, struct block *b, struct span raw) {
    if (raw_kind(raw) != RAW_STRING)
        return;
    if (!b->held.len && check_clean_string(raw))
        reply_add_clean(r, b, raw_inside(raw));
    else
        reply_add_escaped(r, b, raw_inside(raw));
}

/* The raw path in the start of a call's arguments, lent from text; missing until it is whole. */
static struct span path_so_far(const struct block *b, struct buf *text) {
    auto_buf struct buf quoted = { 0 };
    emit_quoted(&quoted, NULL, span_head(buf_span(&b->text), 1024));
    raw_text(text, buf_span(&quoted));
    struct span path = raw_get(buf_span(text), "path");
    return raw_kind(path) == RAW_STRING && check_clean_string(path) ? path : (struct span){ 0 };
}

void reply_tell_progress(struct reply *r) {
    enum { STEP = 256 }; /* about a second of a model's output */
    struct block *b = r->count ? &r->blocks[r->count - 1] : NULL;
    if (!r->deltas || !b || b->kind != BLOCK_CALL || b->text.len < b->told + STEP)
        return;
    /* A newline in the arguments is escaped twice, and so also ends in these two bytes. */
    for (const char *at = b->text.data + b->told - (b->told > 0); (at = strstr(at, "\\n")); at += 2)
        b->lines++;
    b->told = b->text.len;
    auto_buf struct buf start = { 0 }, name = { 0 };
    check_mend(&name, buf_span(&b->name));
    emit_record(r->deltas, "call_delta");
    emit_quoted(r->deltas, "name", buf_span(&name));
    emit_raw(r->deltas, "path", path_so_far(b, &start));
    emit_int(r->deltas, "lines", (int64_t)b->lines);
    emit_int(r->deltas, "bytes", (int64_t)b->text.len);
    emit_end(r->deltas);
}

void reply_name(struct buf *field, struct span raw) {
    if (raw_inside(raw).len == 0)
        return;
    buf_set(field, raw_inside(raw));
}

/* The three protocols' words do not clash. Any other is a normal end. */
static const struct {
    const char *word;
    enum stop stop;
    enum error_kind kind;
} stop_words[] = {
    { "max_tokens", STOP_LENGTH },
    { "max_output_tokens", STOP_LENGTH },
    { "length", STOP_LENGTH },
    { "incomplete", STOP_LENGTH },
    { "repetition_truncation", STOP_LENGTH },
    { "model_length", STOP_LENGTH, ERR_OVERFLOW },
    { "model_context_window_exceeded", STOP_LENGTH, ERR_OVERFLOW },
    { "refusal", STOP_REFUSAL },
    { "sensitive", STOP_REFUSAL },
    { "content_filter", STOP_REFUSAL },
    { "error", STOP_ERROR, ERR_PROVIDER },
    { "cancelled", STOP_ERROR, ERR_PROVIDER },
    { "network_error", STOP_ERROR, ERR_PROVIDER },
    { "insufficient_system_resource", STOP_ERROR, ERR_PROVIDER },
    { "schema_enforcement_failed", STOP_ERROR, ERR_PROVIDER },
};

void reply_stop(struct reply *r, struct span raw) {
    if (raw_inside(raw).len == 0)
        return;
    reply_name(&r->reason, raw);
    r->begun = r->complete = true;
    for (size_t i = 0; i < COUNT_OF(stop_words); i++) {
        if (!raw_is(raw, stop_words[i].word))
            continue;
        r->stop = stop_words[i].stop;
        if (stop_words[i].kind) {
            r->fault.transient = r->stop == STOP_ERROR;
            error_set(&r->fault.error, stop_words[i].kind, "the model stopped with '%s'",
                      stop_words[i].word);
        }
    }
}

void reply_fail(struct reply *r, struct span event) {
    fault_read(&r->fault, 0, event);
    r->stop = STOP_ERROR;
    r->begun = r->over = true;
}

size_t reply_size(const struct reply *r) {
    size_t size = r->details.len;
    for (const struct block *b = r->blocks; b && b < r->blocks + r->count; b++)
        size += 1 + b->text.len + b->id.len + b->name.len + b->signature.len + b->extra.len;
    return size;
}

void reply_empty(struct reply *r) {
    for (struct block *b = r->blocks; r->count > 0; b++, r->count--) {
        struct buf *owned[] = { &b->text, &b->held, &b->id, &b->name, &b->signature, &b->extra };
        for (size_t i = 0; i < COUNT_OF(owned); i++)
            buf_free(owned[i]);
    }
    buf_free(&r->undecided);
    buf_free(&r->details);
}

void reply_free(struct reply *r) {
    reply_empty(r);
    free(r->blocks);
    search_free(&r->search);
    buf_free(&r->model);
    buf_free(&r->reason);
    buf_free(&r->extra);
    *r = (struct reply){ 0 };
}
