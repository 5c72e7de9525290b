#include "text/utf8.h"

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
