#include "text/base64.h"

void base64_encode(struct buf *out, struct span bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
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
