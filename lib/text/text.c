#include "text/text.h"

#include <iconv.h>

static bool is_continuation(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t announced_size(char lead) {
    unsigned char byte = (unsigned char)lead;
    return byte < 0x80   ? 1
           : byte < 0xc2 ? 0
           : byte < 0xe0 ? 2
           : byte < 0xf0 ? 3
           : byte < 0xf5 ? 4
                         : 0;
}

size_t utf8_decode(struct span text, uint32_t *code) {
    static const uint32_t lead_bits[] = { 0, 0x7f, 0x1f, 0x0f, 0x07 };
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    size_t size = text.len ? announced_size(text.ptr[0]) : 0;
    if (size == 0 || size > text.len)
        return 0;
    uint32_t value = (unsigned char)text.ptr[0] & lead_bits[size];
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(text.ptr[i]))
            return 0;
        value = value << 6 | ((unsigned char)text.ptr[i] & 0x3fU);
    }
    if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code = value;
    return size;
}

void utf8_encode(struct buf *out, uint32_t code) {
    static const uint32_t lead[] = { 0, 0xc0, 0xe0, 0xf0 };
    unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buf_putc(out, (char)(lead[more] | code >> (6 * more)));
    while (more--)
        buf_putc(out, (char)(0x80 | (code >> (6 * more) & 0x3f)));
}

size_t utf8_valid_length(struct span text) {
    size_t at = 0;
    while (at < text.len) {
        uint64_t words[2] = { UINT64_MAX };
        if (text.len - at >= sizeof words)
            memcpy(words, text.ptr + at, sizeof words);
        if (((words[0] | words[1]) & 0x8080808080808080U) == 0) { /* all ASCII */
            at += sizeof words;
            continue;
        }
        uint32_t code;
        size_t size =
            (unsigned char)text.ptr[at] < 0x80 ? 1 : utf8_decode(span_skip(text, at), &code);
        if (size == 0)
            break;
        at += size;
    }
    return at;
}

struct span utf8_complete(struct span text) {
    for (size_t back = 1; back <= 3 && back <= text.len; back++) {
        char byte = text.ptr[text.len - back];
        if (!is_continuation(byte))
            return announced_size(byte) > back ? span_head(text, text.len - back) : text;
    }
    return text;
}

struct span utf8_head(struct span text, size_t max) {
    return text.len <= max ? text : utf8_complete(span_head(text, max));
}

struct span utf8_tail(struct span text, size_t max) {
    if (text.len <= max)
        return text;
    struct span tail = span_skip(text, text.len - max);
    for (int i = 0; i < 3 && tail.len && is_continuation(tail.ptr[0]); i++)
        tail = span_skip(tail, 1);
    return tail;
}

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

enum { BEL = 0x07, ESC = 0x1b };

static bool is_control(uint32_t code) {
    return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0);
}

/* True if the character is text, and not part of a sequence. */
static bool step(struct plain *p, uint32_t code) {
    if (code == ESC || code == '\n') {
        p->state = code == ESC ? PLAIN_ESCAPE : PLAIN_TEXT;
        return code == '\n';
    }
    switch (p->state) {
    case PLAIN_TEXT:
        return !is_control(code);
    case PLAIN_ESCAPE:
        if (code == '[')
            p->state = PLAIN_CSI;
        else if (code == ']' || code == 'P' || code == 'X' || code == '^' || code == '_')
            p->state = PLAIN_STRING;
        else if (code >= 0x30)
            p->state = PLAIN_TEXT;
        break;
    case PLAIN_CSI:
        p->state = code >= 0x40 ? PLAIN_TEXT : PLAIN_CSI;
        break;
    case PLAIN_STRING:
        p->state = code == BEL ? PLAIN_TEXT : PLAIN_STRING;
        break;
    }
    return false;
}

void plain_feed(struct plain *p, struct buf *out, struct span text) {
    while (text.len) {
        size_t run = 0;
        while (p->state == PLAIN_TEXT && run < text.len && text.ptr[run] >= ' ' &&
               text.ptr[run] <= '~')
            run++;
        uint32_t code = 0xfffd;
        size_t size = run ? run : utf8_decode(text, &code);
        if (run || step(p, code))
            buf_add(out, size ? span_head(text, size) : span_of(UTF8_REPLACEMENT));
        text = span_skip(text, size ? size : 1);
    }
}

void plain_add(struct buf *out, struct span text) {
    plain_feed(&(struct plain){ 0 }, out, text);
}

void plain_add_document(struct buf *out, struct span text) {
    if (text.len == 0)
        return;
    const char *start = text.ptr, *end = text.ptr + text.len;
    for (const char *c = start; c < end; c++) {
        if (*c != '\f' && (*c != '\r' || c + 1 == end || c[1] != '\n'))
            continue;
        plain_add(out, span_between(start, c));
        buf_putc(out, *c);
        start = c + 1;
    }
    plain_add(out, span_between(start, end));
}

bool word_among(const char *word, const char *list) {
    return word && span_among(span_of(word), list);
}
