/* keys.h: keys by name, as the bytes that a terminal would send. */
#pragma once

#include "base/error.h"
#include "output/sequence.h"

/* names is a list such as "C-c Up Enter q", split at spaces, in any letter case. C-, M- and S- may
 * also be written Ctrl+, Alt+ and Shift+, and C- as ^. Returns how many of them are text. */
int keys_encode(struct buf *out, struct span names, const struct modes *modes, struct error *err);

/* Tabs and line ends count as text. */
static inline bool keys_is_control(char byte) {
    return ((unsigned char)byte < ' ' || byte == 0x7f) && byte != '\t' && byte != '\n' &&
           byte != '\r';
}

bool keys_hold_control(struct span text);
