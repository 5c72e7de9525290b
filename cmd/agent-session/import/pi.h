/* pi.h: Pi's sessions, versions 2 and 3. Each entry names its parent, so a file is a tree, and the
 * conversation is the path from its last entry to the root. */
#pragma once

#include "base/error.h"

bool pi_recognize(struct span text);
/* Appends that path as our records. label names the file in notices. */
int pi_convert(struct buf *out, struct span text, struct buf *notices, const char *label,
               struct error *err);
