/* keys.h: turns the bytes that a terminal sends into presses. No I/O happens here. */
#pragma once

#include "base/buf.h"

struct press {
    enum { PRESS_KEY, PRESS_PASTE, PRESS_WHEEL, PRESS_CLICK } kind;
    char name[32];    /* of a key, as in "ctrl+alt+x" or "shift+enter" */
    struct span text; /* what a key types, if anything, or what was pasted; lent */
    int step;         /* of the wheel: -1 is up */
    int row, column;  /* from 0 */
};

/* Starts as { .take = ..., .context = ... }. */
struct keys {
    void (*take)(void *context, const struct press *press);
    void *context;
    bool undecided; /* the bytes so far may be a key, or the start of one */
    bool pasting;
    struct buf paste;
    struct TermKey *parser;
};

void keys_feed(struct keys *k, struct span bytes);
/* No more came in time: takes undecided bytes as they are. */
void keys_settle(struct keys *k);
void keys_free(struct keys *k);

/* Appends the name that presses have for a key as a user wrote it, or for a chord of two. False if
 * it is none. */
bool keys_spell(struct buf *out, struct span written);
