/* keys.h: turns the bytes that a terminal sends into presses. No I/O happens here. */
#pragma once

#include "base/buf.h"
#include "base/limits.h"

/* Stands before libtermkey, which trusts its input: a sequence with many parameters
 * overruns an array, and one with an unexpected prefix reads far outside a table. So it gets only
 * ASCII, and only sequences in the shape of a key. Any other character comes as "ESC [ CODE u",
 * since the library would take some of its bytes for the start of a sequence. */
struct key_filter {
    char held[32]; /* the parameters of a sequence, or the start of a character */
    size_t count;
    bool after_escape, after_ss3, in_sequence, in_string;
};

/* Of a paste or a message. Escaping can double it, and it must still fit in a record. */
#define KEYS_LONGEST_TEXT (LIMIT_RECORD / 4)

struct press {
    /* A flood is a paste that was too long to keep. */
    enum { PRESS_KEY, PRESS_PASTE, PRESS_FLOOD, PRESS_WHEEL, PRESS_CLICK, PRESS_BACKGROUND } kind;
    char name[32];    /* of a key, as in "ctrl+alt+x" or "shift+enter" */
    struct span text; /* what a key types, if anything, or what was pasted; lent */
    int32_t colour;   /* of the background, as 0xRRGGBB, which the terminal was asked for */
    int step;         /* of the wheel: -1 is up */
    int row, column;  /* from 0 */
};

/* Starts as { .take = ..., .context = ... }. */
struct keys {
    void (*take)(void *context, const struct press *press);
    void *context;
    bool guesses;   /* pastes come unmarked, so lines that arrive at once are taken for one */
    bool undecided; /* the bytes so far may be a key, or the start of one */
    bool pasting, guessed, flooded, stalled;
    struct buf paste;
    struct key_filter filter;
    struct TermKey *parser;
};

void keys_feed(struct keys *k, struct span bytes);
/* No more came in time: takes undecided bytes as they are. A guessed paste is over; a marked one
 * has lost its end if what comes next is as short as a key. */
void keys_settle(struct keys *k);
void keys_free(struct keys *k);

/* Appends the name that presses have for a key as a user wrote it, or for a chord of two. False if
 * it is none. */
bool keys_spell(struct buf *out, struct span written);
