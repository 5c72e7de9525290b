#include "transfer/sse.h"

#include "text/utf8.h"

void sse_feed(struct sse *s, struct span bytes) {
    s->rest = bytes;
    if (!s->after_cr && !(bytes.len && memchr(bytes.ptr, '\r', bytes.len)))
        return;
    buf_resize(&s->unified, 0);
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.ptr[i];
        if (c == '\r')
            buf_putc(&s->unified, '\n');
        else if (c != '\n' || !s->after_cr)
            buf_putc(&s->unified, c);
        s->after_cr = c == '\r';
    }
    s->rest = buf_span(&s->unified);
}

static void keep_data(struct sse *s) {
    if (!s->data.ptr || s->data.ptr == s->joined.data)
        return;
    buf_resize(&s->joined, 0);
    buf_add(&s->joined, s->data);
    s->data = buf_span(&s->joined);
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
    while (s->rest.len) {
        const char *lf =
            *s->rest.ptr == '\n' ? s->rest.ptr : memchr(s->rest.ptr, '\n', s->rest.len);
        if (!lf)
            break;
        struct span line = span_between(s->rest.ptr, lf);
        s->rest = span_between(lf + 1, s->rest.ptr + s->rest.len);
        bool pieced = s->line.len > 0;
        if (pieced) {
            buf_add(&s->line, line);
            line = buf_span(&s->line);
        }
        if (!s->begun && span_starts(line, UTF8_BOM))
            line = span_skip(line, strlen(UTF8_BOM));
        s->begun = true;
        take_field(s, line);
        if (pieced) {
            keep_data(s);
            buf_resize(&s->line, 0);
        }
        if (line.len == 0 && s->data.ptr) {
            *data = s->data;
            s->data = (struct span){ 0 };
            return true;
        }
    }
    keep_data(s);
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
    buf_free(&s->unified);
    *s = (struct sse){ 0 };
}
