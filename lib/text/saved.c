#include "text/saved.h"

#include <iconv.h>

#include "text/utf8.h"

static int from_utf16(struct span bytes, struct buf *out, struct error *err) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1) /* NOLINT(performance-no-int-to-ptr) */
        return fail(err, ERR_INPUT, "this system cannot read UTF-16; save the file as UTF-8");
    char *from = (char *)bytes.ptr, *to = buf_room(out, bytes.len * 2);
    size_t from_left = bytes.len, to_left = bytes.len * 2;
    size_t result = iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
    if (result == (size_t)-1)
        return fail(err, ERR_INPUT, "its UTF-16 is damaged; save the file as UTF-8");
    buf_resize(out, (size_t)(to - out->data));
    return 0;
}

int saved_decode(struct span bytes, struct buf *out, struct error *err) {
    auto_buf struct buf converted = { 0 };
    if (span_starts(bytes, "\xff\xfe") || span_starts(bytes, "\xfe\xff")) {
        if (from_utf16(bytes, &converted, err) < 0)
            return -1;
        bytes = buf_span(&converted);
    }
    if (span_starts(bytes, UTF8_BOM))
        bytes = span_skip(bytes, strlen(UTF8_BOM));

    size_t valid = strnlen(bytes.len ? bytes.ptr : "", utf8_valid_length(bytes));
    if (valid < bytes.len) {
        size_t line = 1;
        for (size_t i = 0; i < valid; i++)
            line += bytes.ptr[i] == '\n';
        return fail(err, ERR_INPUT, "line %zu is not UTF-8 text; save the file as UTF-8", line);
    }
    for (struct span rest = bytes, piece; span_split(&rest, '\r', &piece);) {
        buf_add(out, piece);
        if (piece.ptr + piece.len < rest.ptr && !span_starts(rest, "\n"))
            buf_putc(out, '\n');
    }
    return 0;
}
