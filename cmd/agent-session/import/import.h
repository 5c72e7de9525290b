/* import.h: reads a session that was made elsewhere, in our format or another agent's. */
#pragma once

#include "store/history.h"

/* Fills *h, which borrows from *text, and tells of what it left out in notices. */
int import_read(const char *path, struct buf *text, struct history *h, struct buf *notices,
                struct error *err);

/* Pi's sessions, versions 2 and 3. Each entry names its parent, so a file is a tree, and the
 * conversation is the path from its last entry to the root. */
bool pi_recognize(struct span text);
/* Appends that path as our records. label names the file in notices. */
int pi_convert(struct buf *out, struct span text, struct buf *notices, const char *label,
               struct error *err);
