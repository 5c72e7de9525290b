#include "text/saved.h"

#include <iconv.h>

#include "text/utf8.h"

static const struct encoding {
    const char *mark, *name;
} encodings[] = { { UTF8_BOM }, { "\xff\xfe", "UTF-16LE" }, { "\xfe\xff", "UTF-16BE" }, { "" } };

static const struct encoding *encoding_of(struct span bytes) {
    const struct encoding *e = encodings;
    while (*e->mark && !span_starts(bytes, e->mark))
        e++;
    return e;
}

bool saved_is_utf16(struct span bytes) {
    return encoding_of(bytes)->name != NULL;
}

static int convert(const char *target, const char *source, struct span bytes, struct buf *out,
                   struct error *err) {
    iconv_t converter = iconv_open(target, source);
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

/* Leaves *text as checked UTF-8, which may lie in scratch. */
static int unwrap(struct span *text, struct buf *scratch, struct error *err) {
    const struct encoding *e = encoding_of(*text);
    struct span bytes = span_skip(*text, strlen(e->mark));
    if (e->name && convert("UTF-8", e->name, bytes, scratch, err) < 0)
        return -1;
    bytes = e->name ? buf_span(scratch) : bytes;
    size_t valid = strnlen(bytes.len ? bytes.ptr : "", utf8_valid_length(bytes));
    if (valid < bytes.len)
        return fail(err, ERR_INPUT, "line %zu is not UTF-8 text; save the file as UTF-8",
                    span_count_lines(span_head(bytes, valid + 1)));
    *text = bytes;
    return 0;
}

size_t saved_modernize(struct buf *bytes) {
    /* From 0x80 to 0x9f; the bytes above are their own code points. */
    static const uint16_t windows[] = u"€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ";
    struct span rest = buf_span(bytes);
    size_t valid = saved_is_utf16(rest) ? rest.len : utf8_valid_length(rest);
    if (valid == rest.len)
        return 0;
    size_t line = span_count_lines(span_head(rest, valid + 1));
    auto_buf struct buf old = *bytes;
    *bytes = (struct buf){ 0 };
    for (; valid < rest.len; valid = utf8_valid_length(rest = span_skip(rest, valid + 1))) {
        unsigned char byte = (unsigned char)rest.ptr[valid];
        buf_add(bytes, span_head(rest, valid));
        utf8_encode(bytes, byte < 0xa0 ? windows[byte - 0x80] : byte);
    }
    buf_add(bytes, rest);
    return line;
}

int saved_to_utf8(struct span bytes, struct buf *out, struct error *err) {
    auto_buf struct buf scratch = { 0 };
    if (unwrap(&bytes, &scratch, err) < 0)
        return -1;
    buf_add(out, bytes);
    return 0;
}

int saved_encode_like(struct span original, struct span text, struct buf *out, struct error *err) {
    const struct encoding *e = encoding_of(original);
    buf_puts(out, e->mark);
    if (e->name)
        return convert(e->name, "UTF-8", text, out, err);
    buf_add(out, text);
    return 0;
}

int saved_decode(struct span bytes, struct buf *out, struct error *err) {
    auto_buf struct buf scratch = { 0 };
    if (unwrap(&bytes, &scratch, err) < 0)
        return -1;
    for (struct span rest = bytes, piece; span_split(&rest, '\r', &piece);) {
        buf_add(out, piece);
        if (piece.ptr + piece.len < rest.ptr && !span_starts(rest, "\n"))
            buf_putc(out, '\n');
    }
    return 0;
}
