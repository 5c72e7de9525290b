/* tty.h: the terminal on stdin and stdout, and the modes that we put it in. */
#pragma once

#include <stdint.h>
#include <termios.h>

#include "base/error.h"

/* Starts as { 0 }. */
struct tty {
    bool taken, alternate, mouse;
    struct termios saved;
    int64_t answer_due; /* until then, an answer may be on its way */
};

/* Each of these appends the sequences that go with it. Write them before anything else. */
int tty_take(struct tty *t, bool alternate, struct buf *out, struct error *err);
void tty_mouse(struct tty *t, bool on, struct buf *out);
/* The answer, if there is one, comes among the keys. */
void tty_ask_background(struct tty *t, struct buf *out);
void tty_undo_modes(struct tty *t, struct buf *out);
/* Drops what the terminal has yet to take, and returns what undoes the modes from any state. */
const char *tty_abandon(const struct tty *t);
/* Call it once those have been written, or have been given up on. Keys that were sent in our modes
 * are discarded. */
void tty_give_back(struct tty *t);

/* Without a terminal, $COLUMNS or 80 by 24. */
void tty_size(int *width, int *height);
/* How many typed bytes wait on stdin, those of an unfinished line included. */
size_t tty_unread(void);
