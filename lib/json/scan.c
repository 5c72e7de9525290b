#include "json/scan.h"

#include <ctype.h>
#include <stdbool.h>

static bool read_unit(const char *p, const char *end, uint32_t *unit) {
    if (end - p < 6 || p[0] != '\\' || p[1] != 'u')
        return false;
    *unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = tolower((unsigned char)p[i]);
        if (!isxdigit(digit))
            return false;
        *unit = *unit << 4 | (uint32_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return true;
}

size_t scan_escape(const char *p, const char *end, uint32_t *code) {
    static const unsigned char simple[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    if (end - p >= 2 && simple[(unsigned char)p[1]]) {
        *code = simple[(unsigned char)p[1]];
        return 2;
    }
    if (!read_unit(p, end, code))
        return 0;
    uint32_t low;
    if (*code >> 10 != 0xd800 >> 10 || !read_unit(p + 6, end, &low) || low >> 10 != 0xdc00 >> 10)
        return 6;
    *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
    return 12;
}
