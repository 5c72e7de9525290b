/* keys.h: keys by name, as the bytes that a terminal would send. */
#pragma once

#include "base/error.h"
#include "output/sequence.h"

/* names is a list such as "C-c Up Enter q", split at spaces, in any letter case. C-, M- and S- may
 * also be written Ctrl+, Alt+ and Shift+, and C- as ^. */
int keys_encode(struct buf *out, struct span names, const struct modes *modes, struct error *err);
