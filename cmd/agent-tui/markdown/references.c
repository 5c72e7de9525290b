#include "markdown/references.h"

#include <ctype.h>

enum { MOST_LABELS = 64 };

/* What stands between the brackets that text starts with; missing if there are none. */
static struct span bracketed(struct span text) {
    for (size_t i = 1; i < text.len && text.ptr[0] == '[' && !strchr("[\n\\", text.ptr[i]); i++)
        if (text.ptr[i] == ']')
            return (struct span){ text.ptr + 1, i - 1 };
    return span_of(NULL);
}

/* matrix[i][j] and [0][1] are no links. */
static void define_labels(struct buf *out, struct span source) {
    for (size_t i = 0, count = 0; i < source.len && count < MOST_LABELS; i++) {
        if (source.ptr[i] != '[' || (i && !strchr(" \n(*_!|\"", source.ptr[i - 1])))
            continue;
        struct span text = bracketed(span_skip(source, i));
        struct span label = bracketed(span_skip(source, i + text.len + 2));
        if (text.len < 2 || isdigit(text.ptr[0] & 0x7f) || !label.ptr)
            continue;
        label = label.len ? label : text;
        if (!span_trim(label).len || memchr(label.ptr, '<', label.len) ||
            memchr(label.ptr, '>', label.len))
            continue;
        buf_printf(out, "[%.*s]: <[%.*s]>\n\n", SPAN_ARG(label), SPAN_ARG(label));
        count++;
    }
}

void references_mark(struct buf *out, struct span source) {
    define_labels(out, source);
    for (const char *end; (end = memmem(source.ptr, source.len, "]:", 2));) {
        struct span before = span_between(source.ptr, end + 1);
        source = span_skip(source, before.len);
        buf_add(out, before);
        if (source.len < 2 || !isdigit(source.ptr[1] & 0x7f)) /* as in http://[::1]:80 */
            buf_putc(out, REFERENCES_WEDGE);
    }
    buf_add(out, source);
}
