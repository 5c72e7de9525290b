/* check.h: a unit test is a program that prints TAP. SEED in the environment picks the random
 * inputs, and a failure prints the seed that repeats it.
 *
 *     static void a_cut_never_splits_a_character(void) { CHECK(...); }
 *     int main(void) { RUN(a_cut_never_splits_a_character); return check_status(); }
 */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"

static struct {
    int tests, failures;
    bool failed;
    uint64_t seed, state;
} check;

/* Leaves the function, which must return void. The optional arguments are for printf. */
#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("# %s:%d: %s, with SEED=%lu\n", __FILE__, __LINE__, #condition,                 \
                   (unsigned long)check.seed);                                                     \
            printf("# " __VA_ARGS__);                                                              \
            printf("\n");                                                                          \
            check.failed = true;                                                                   \
            return;                                                                                \
        }                                                                                          \
    } while (0)

#define RUN(test) check_run(#test, test)

static inline void check_run(const char *name, void (*test)(void)) {
    const char *seed = getenv("SEED");
    check.state = check.seed = seed ? strtoull(seed, NULL, 10) : 1;
    check.failed = false;
    test();
    check.failures += check.failed;
    printf("%s %d %s\n", check.failed ? "not ok" : "ok", ++check.tests, name);
    fflush(stdout);
}

static inline int check_status(void) {
    return check.failures > 0;
}

/* A number below bound, from a linear congruential generator's high bits. */
static inline size_t random_below(size_t bound) {
    check.state = check.state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(check.state >> 33) % bound;
}

#define RANDOM_OF(array) ((array)[random_below(sizeof(array) / sizeof((array)[0]))])

/* Appends up to most pieces of awkward text; if binary, bytes that are not UTF-8 too. */
static inline void random_text(struct buf *out, size_t most, bool binary) {
    static const char *const pieces[] = {
        "a",        "word ", "long enough to fill a word",
        "\"",       "\\",    "\\u0041",
        "\n",       "\r\n",  "\t",
        "\x1b[31m", "\x7f",  "{",
        "}",        "[",     "]",
        ",",        ":",     "é",
        "漢",       "😀",     "\xe2\x80\xa8",
    };
    for (size_t count = random_below(most + 1); count > 0; count--) {
        if (binary && random_below(4) == 0)
            buf_putc(out, (char)random_below(256));
        else
            buf_puts(out, RANDOM_OF(pieces));
    }
}
