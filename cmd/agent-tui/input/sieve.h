/* sieve.h: stands before libtermkey, which trusts its input: a sequence with many parameters
 * overruns an array, and one with an unexpected prefix reads far outside a table. So it gets only
 * ASCII, and only sequences in the shape of a key. Any other character comes as "ESC [ CODE u",
 * since the library would take some of its bytes for the start of a sequence. */
#pragma once

#include "base/buf.h"

/* Starts as { 0 }, and owns nothing. */
struct sieve {
    char held[32]; /* the parameters of a sequence, or the start of a character */
    size_t count;
    bool after_escape, after_ss3, in_sequence, in_string;
};

/* Appends what the library may have, now that this byte has come. */
void sieve_pass(struct sieve *s, char byte, struct buf *out);
