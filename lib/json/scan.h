/* scan.h: the inner loop that raw.c, check.c and emit.c share. Private to this folder. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* The first byte from p on that a JSON string cannot simply hold: a quote, a backslash, a control
 * character or anything outside ASCII. Looks at eight bytes at a time. */
static inline const char *scan_ordinary(const char *p, const char *end) {
    const uint64_t ones = 0x0101010101010101U;
    for (; end - p >= 8; p += 8) {
        uint64_t word;
        memcpy(&word, p, sizeof word);
        word = le64toh(word);
        uint64_t hits = (word | (word - ones * 0x20) | ((word ^ (ones * '"')) - ones) |
                         ((word ^ (ones * '\\')) - ones)) &
                        (ones * 0x80);
        if (hits)
            return p + __builtin_ctzll(hits) / 8;
    }
    while (p < end && (signed char)*p >= 0x20 && *p != '"' && *p != '\\')
        p++;
    return p;
}

/* Passes over some of what follows an escape within a string: ordinary bytes and the commonest
 * escapes, sixteen bytes at a time. It never stops inside an escape. */
const char *scan_escaped(const char *p, const char *end);

static inline const char *scan_space(const char *p, const char *end) {
    while (p < end && (unsigned char)*p <= ' ' &&
           (*p == ' ' || *p == '\n' || *p == '\r' || *p == '\t'))
        p++;
    return p;
}

/* The size of the escape at p, which points at a backslash, or 0 if it is malformed. A surrogate
 * pair counts as one escape; a lone surrogate is stored in *code as it is. */
size_t scan_escape(const char *p, const char *end, uint32_t *code);

static inline int scan_is_surrogate(uint32_t code) {
    return code >= 0xd800 && code <= 0xdfff;
}

/* U+2028 and U+2029, at which some readers would split a record. */
static inline int scan_is_separator(uint32_t code) {
    return code == 0x2028 || code == 0x2029;
}
