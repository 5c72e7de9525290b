#include "engine/engine.h"

#include "base/limits.h"
#include "base/mem.h"
#include "json/raw.h"

static const char *const odd_values[] = {
    "null",
    "true",
    "0",
    "1",
    "-1",
    "0.5",
    "1e999",
    "9223372036854774000",
    "-9223372036854774000",
    "4294967296",
    "[]",
    "{}",
    "[null]",
    "[{}]",
    "\"\"",
    "\" \"",
    "\"\\u0000\"",
    "\"\\ud83d\"",
    "\"\\ude00\"",
    "\"\xe6\xbc\"",
    "\"\\\\\"",
    "\"\\u001b[2J\"",
    "\"<script>\"",
    "\"../x\"",
};

static size_t below(unsigned *chance, size_t bound) {
    return (size_t)rand_r(chance) % bound;
}

/* The next value after a random place that follows a colon or bracket; failing that, a word. */
static struct span some_value(struct span text, unsigned *chance) {
    struct span from = span_skip(text, below(chance, text.len + 1));
    for (struct span rest = from; rest.len > 1; rest = span_skip(rest, 1)) {
        struct raw_walk w = { .at = rest.ptr + 1, .end = rest.ptr + rest.len };
        if ((*rest.ptr == ':' || *rest.ptr == '[') && raw_next(&w))
            return w.value;
    }
    return span_head(from, below(chance, 8));
}

static struct span some_lines(struct span text, unsigned *chance) {
    const char *end = text.ptr + text.len, *from = text.ptr + below(chance, text.len + 1);
    while (from > text.ptr && from[-1] != '\n')
        from--;
    const char *to = from;
    for (size_t lines = 1 + below(chance, 2); to < end && lines > 0;)
        lines -= *to++ == '\n';
    return span_between(from, to);
}

static void nest(struct buf *out, struct span value, size_t depth, bool keyed) {
    for (size_t i = 0; i < depth; i++)
        buf_puts(out, keyed ? "{\"k\":" : "[");
    buf_add(out, value);
    for (size_t i = 0; i < depth; i++)
        buf_putc(out, keyed ? '}' : ']');
}

void reshape(struct buf *text, unsigned chance) {
    struct span all = buf_span(text);
    size_t kind = below(&chance, 20);
    struct span old = kind < 14 ? some_value(all, &chance) : some_lines(all, &chance);
    struct buf out = { 0 };
    buf_add(&out, span_between(all.ptr, old.ptr));
    if (kind < 7) {
        buf_puts(&out, odd_values[below(&chance, COUNT_OF(odd_values))]);
    } else if (kind < 11) {
        buf_add(&out, some_value(all, &chance));
    } else if (kind < 13) {
        buf_printf(&out, "%.*s,%.*s", SPAN_ARG(old), SPAN_ARG(old));
    } else if (kind < 14) {
        nest(&out, old, below(&chance, 2) ? 1 : LIMIT_NESTING - below(&chance, 8), chance & 256);
    } else if (kind < 18) {
        buf_add(&out, some_lines(all, &chance));
        buf_add(&out, old);
    }
    buf_add(&out, span_between(old.ptr + old.len, all.ptr + all.len));
    buf_free(text);
    *text = out;
}
