/* Server-sent events, against a reader that follows the standard a byte at a time. */
#include "fuzz.h"

#include "transfer/sse.h"

static void add_event(struct buf *events, struct span data) {
    buf_printf(events, "%zu:", data.len);
    buf_add(events, data);
}

static void read_slowly(struct span body, struct buf *events) {
    auto_buf struct buf line = { 0 }, data = { 0 };
    for (size_t i = span_starts(body, UTF8_BOM) ? strlen(UTF8_BOM) : 0; i < body.len; i++) {
        if (body.ptr[i] != '\r' && body.ptr[i] != '\n') {
            buf_putc(&line, body.ptr[i]);
            continue;
        }
        i += span_starts(span_skip(body, i), "\r\n");
        struct span value = buf_span(&line), field = { 0 };
        if (line.len == 0 && data.len) {
            add_event(events, span_head(buf_span(&data), data.len - 1));
            buf_resize(&data, 0);
        } else if (span_split(&value, ':', &field) && span_is(field, "data")) {
            buf_add(&data, span_skip(value, span_starts(value, " ")));
            buf_putc(&data, '\n');
        }
        buf_resize(&line, 0);
    }
}

static void fuzz(struct span input) {
    auto_buf struct buf expected = { 0 };
    read_slowly(input, &expected);
    for (size_t most = 2; most < 1000; most *= 20) {
        auto_buf struct buf got = { 0 };
        struct sse s = { 0 };
        for (struct span rest = input, piece, data; rest.len;) {
            auto_mem char *copy = next_cut(&rest, most, &piece);
            for (sse_feed(&s, piece); sse_next(&s, &data);)
                add_event(&got, data);
        }
        size_t held = sse_held(&s);
        sse_free(&s);
        CHECK(held <= input.len && span_equal(buf_span(&got), buf_span(&expected)), "%s", got.data);
    }
}
