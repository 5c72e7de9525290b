#include "text/encode.h"

#include <ctype.h>
#include <stdlib.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buf *out, struct span bytes) {
    size_t size = (bytes.len + 2) / 3 * 4;
    char *to = buf_room(out, size);
    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t left = bytes.len - at, group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < left ? (unsigned char)bytes.ptr[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            *to++ = (char)(i <= left ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    buf_resize(out, out->len + size);
}

bool base64_decode(struct buf *out, struct span text) {
    unsigned char values[256] = { 0 }; /* one more than each digit's */
    for (unsigned char i = 0; i < 64; i++)
        values[(unsigned char)digits[i]] = i + 1;
    unsigned group = 0, bits = 0;
    for (size_t at = 0; at < text.len; at++) {
        unsigned char c = (unsigned char)text.ptr[at];
        if (c == '=' || c <= ' ')
            continue;
        if (!values[c])
            return false;
        group = group << 6 | (values[c] - 1U);
        if ((bits += 6) >= 8) {
            bits -= 8;
            buf_putc(out, (char)(group >> bits));
        }
    }
    return true;
}

bool percent_decode(struct buf *out, struct span text) {
    bool sound = true;
    for (size_t i = 0; i < text.len; i++) {
        const char *p = text.ptr + i;
        bool hex = *p == '%' && text.len - i > 2 && isxdigit((unsigned char)p[1]) &&
                   isxdigit((unsigned char)p[2]);
        long byte = hex ? strtol((char[]){ p[1], p[2], '\0' }, NULL, 16) : 0;
        sound &= byte || *p != '%';
        buf_putc(out, (char)(byte ? byte : *p));
        i += byte ? 2 : 0;
    }
    return sound;
}

void shell_add_word(struct buf *line, const char *word) {
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@%+,";
    buf_puts(line, line->len ? " " : "");
    if (*word && !word[strspn(word, safe)]) {
        buf_puts(line, word);
        return;
    }
    buf_putc(line, '\'');
    for (; *word; word++)
        buf_add(line, *word == '\'' ? span_of("'\\''") : (struct span){ word, 1 });
    buf_putc(line, '\'');
}
