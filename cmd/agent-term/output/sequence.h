/* sequence.h: splits a terminal's output into text and escape sequences, and keeps track of the few
 * modes that must be known without drawing anything. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { SEQUENCE_ARGS = 16, SEQUENCE_ARG_MAX = 9999 };

struct sequence {
    enum { SEQUENCE_TEXT, SEQUENCE_ESCAPE, SEQUENCE_CSI, SEQUENCE_STRING, SEQUENCE_JUNK } kind;
    struct span bytes; /* all of it */
    struct span body;  /* a string's, without its opening and its end */
    char leader, intermediate, final;
    int args[SEQUENCE_ARGS], count; /* a missing one is 0 */
};

/* Moves the next piece from *rest. False if that is empty, or is a sequence that has yet to end.
 * No sequence reaches past a line's end or a few kilobytes, so a stray ESC hides little. */
bool sequence_next(struct span *rest, struct sequence *s);
/* Whether it is a CSI with that final byte, and neither leader nor intermediate. */
bool sequence_is(const struct sequence *s, char final);

#define SEQUENCE_HOME "\033[H"

/* Whether it clears the whole screen. homed says that it follows SEQUENCE_HOME. */
bool sequence_clears(const struct sequence *s, bool homed);

/* Starts as { 0 }. */
struct modes {
    bool full_screen; /* the alternate screen */
    bool cursor_keys; /* arrows send SS3 */
    bool bracketed_paste;
    bool cursor_hidden;
    int mouse;      /* 0, or the mode that asks for it: 1000 clicks, 1002 drags, 1003 all moves */
    bool mouse_sgr; /* and it is reported in decimal */
};

static inline bool mode_is_full_screen(int mode) {
    return mode == 47 || mode == 1047 || mode == 1049;
}

void modes_follow(struct modes *m, const struct sequence *s);

/* Keys by name, as the bytes that a terminal would send. */

/* names is a list such as "C-c Up Enter q", split at spaces, in any letter case. C-, M- and S- may
 * also be written Ctrl+, Alt+ and Shift+, and C- as ^. Returns how many of them are text. */
int keys_encode(struct buf *out, struct span names, const struct modes *modes, struct error *err);

/* Tabs and line ends count as text. */
static inline bool keys_is_control(char byte) {
    return ((unsigned char)byte < ' ' || byte == 0x7f) && byte != '\t' && byte != '\n' &&
           byte != '\r';
}

bool keys_hold_control(struct span text);
