#include "text/percent.h"

#include <ctype.h>
#include <stdlib.h>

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
