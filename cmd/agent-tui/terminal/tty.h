/* tty.h: the terminal on stdin and stdout: what it can do, its modes, and writing to it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <termios.h>

#include "base/error.h"
#include "io/fd.h"
#include "io/waits.h"

/* What the terminal can do, going by the environment. terminfo tells none of this. */
struct terminal {
    bool reflows;      /* it folds its rows anew when it is made narrower */
    bool italics;      /* the others take that for reverse video, or for a colour */
    bool marks_pastes; /* as xterm's bracketed paste */
    bool strings;      /* it has a title to set, and a background to ask for */
    bool signs;        /* its font has our rules, arrows and spinner */
    bool utf8;
    int colours;
    int32_t background; /* as 0xRRGGBB, or -1; its own answer may correct this */
};

struct terminal terminal_guess(void);

/* The modes that we put it in. Starts as { 0 }. */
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

/* Stdout, written so that a terminal or a reader that has stalled holds nothing up. */
struct output {
    struct outbox box;
    bool stalled; /* we gave up waiting for it, and will not wait again */
};

void output_open(struct output *o);
/* Takes the contents of bytes, and writes what stdout accepts now. */
int output_send(struct output *o, struct buf *bytes, struct error *err);
/* Ready when more can be sent. */
void output_watch(const struct output *o, struct waits *w, bool *ready);
/* Sends bytes, and waits until all has gone. If we are in a hurry, or a signal asks us to end, a
 * second without progress is too long: the rest is dropped, and the result is false. */
bool output_finish(struct output *o, struct buf *bytes, bool hurried);
void output_free(struct output *o);

static inline bool output_is_behind(const struct output *o) {
    return outbox_waiting(&o->box) > 0;
}
