#include "json/scan.h"

#include <ctype.h>
#include <stdbool.h>

typedef signed char lanes __attribute__((vector_size(16)));

static lanes load(const char *p) {
    lanes bytes;
    memcpy(&bytes, p, sizeof bytes);
    return bytes;
}

/* The three bytes before each tell whether it is escaped, unless they are all backslashes. */
static lanes needs_a_look(const char *p) {
    lanes c = load(p), quote = c == '"';
    lanes one = load(p - 1) == '\\', two = one & (load(p - 2) == '\\');
    lanes escaped = one & ~two, three = two & (load(p - 3) == '\\');
    lanes common = quote | (c == '\\') | (c == 'n') | (c == 't') | (c == 'r');
    return (c < ' ') | (quote & ~escaped) | (escaped & ~common) | three;
}

const char *scan_escaped(const char *p, const char *end) {
    const char *begin = p;
    if (p == end || (signed char)*p < 0)
        return p;
    for (uint64_t hits[2]; end - p >= 16; p += 16) {
        lanes found = needs_a_look(p);
        memcpy(hits, &found, sizeof hits);
        if (hits[0] | hits[1]) {
            p += (hits[0] ? 0 : 8) + __builtin_ctzll(le64toh(hits[0] ? hits[0] : hits[1])) / 8;
            break;
        }
    }
    const char *slashes = p;
    while (slashes > begin && slashes[-1] == '\\')
        slashes--;
    return p - (p - slashes) % 2;
}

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
