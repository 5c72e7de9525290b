/* fuzz.h: a fuzz target is one file that defines fuzz(), and states with CHECK() what must hold of
 * any input. random_below() follows from the input, so a failure repeats.
 *
 * NAME.seeds lies beside NAME.c. Each seed in it ends with a line of "%%", and has %XX for any byte
 * that is awkward. To make a finding a test, append what 'make fuzz' prints of it. */
#pragma once

#include "check.h"

#include "base/mem.h"
#include "engine/engine.h"
#include "sound.h"

static void fuzz(struct span input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check.state = size;
    for (size_t i = 0; i < size; i++)
        check.state = check.state * 31 + data[i];
    fuzz((struct span){ size ? (const char *)data : "", size });
    if (check.failed) {
        fflush(stdout);
        abort();
    }
    return 0;
}

/* For an input of several parts: takes the text before the next form feed, or all that is left. */
static inline struct span next_part(struct span *rest) {
    struct span part = span_of("");
    span_split(rest, '\f', &part);
    return part;
}
