#include "transfer/sse.h"

#include "text/text.h"

void sse_feed(struct sse *s, struct span bytes) {
    s->rest = bytes;
    s->cr = bytes.len ? memchr(bytes.ptr, '\r', bytes.len) : NULL;
}

static void finish_crlf(struct sse *s) {
    if (s->after_cr && s->rest.len) {
        s->rest = span_skip(s->rest, *s->rest.ptr == '\n');
        s->after_cr = false;
    }
}

/* Moves past the next line's end, and gives what came before it. */
static bool next_line(struct sse *s, struct span *line) {
    finish_crlf(s);
    if (s->rest.len == 0)
        return false;
    const char *at = s->rest.ptr, *end = at + s->rest.len;
    if (s->cr && s->cr < at)
        s->cr = memchr(at, '\r', s->rest.len);
    const char *lf = *at == '\n' ? at : memchr(at, '\n', (size_t)((s->cr ? s->cr : end) - at));
    const char *stop = lf ? lf : s->cr;
    if (!stop)
        return false;
    s->after_cr = !lf;
    *line = span_between(at, stop);
    s->rest = span_between(stop + 1, end);
    return true;
}

static void keep_data(struct sse *s) {
    if (!s->data.ptr || s->data.ptr == s->joined.data)
        return;
    buf_set(&s->joined, s->data);
    s->data = buf_span(&s->joined);
}

/* Empties line. Data that lies in it is moved down and not copied, since it may be long. */
static void release_line(struct sse *s) {
    if (s->data.ptr && s->data.ptr + s->data.len == s->line.data + s->line.len) {
        buf_drop(&s->line, s->line.len - s->data.len);
        buf_free(&s->joined);
        s->joined = s->line;
        s->line = (struct buf){ 0 };
        s->data = buf_span(&s->joined);
    }
    buf_resize(&s->line, 0);
}

static void take_field(struct sse *s, struct span line) {
    if (line.len < 4 || memcmp(line.ptr, "data", 4) != 0 || (line.len > 4 && line.ptr[4] != ':'))
        return;
    struct span value = span_skip(line, line.len > 5 && line.ptr[5] == ' ' ? 6 : 5);
    if (!s->data.ptr) {
        s->data = value;
        return;
    }
    keep_data(s);
    buf_putc(&s->joined, '\n');
    buf_add(&s->joined, value);
    s->data = buf_span(&s->joined);
}

bool sse_next(struct sse *s, struct span *data) {
    for (struct span line; next_line(s, &line);) {
        bool pieced = s->line.len > 0;
        if (pieced) {
            buf_add(&s->line, line);
            line = buf_span(&s->line);
        }
        if (!s->begun)
            line = utf8_without_bom(line);
        s->begun = true;
        take_field(s, line);
        if (pieced)
            release_line(s);
        if (line.len == 0 && s->data.ptr) {
            *data = s->data;
            s->data = (struct span){ 0 };
            return true;
        }
    }
    keep_data(s);
    if (!s->data.ptr)
        buf_free(&s->joined);
    buf_add(&s->line, s->rest);
    s->rest = (struct span){ 0 };
    return false;
}

size_t sse_held(const struct sse *s) {
    return s->line.len + s->data.len;
}

void sse_free(struct sse *s) {
    buf_free(&s->line);
    buf_free(&s->joined);
    *s = (struct sse){ 0 };
}
