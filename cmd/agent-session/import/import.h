/* import.h: reads a session that was made elsewhere, in our format or in Pi's. */
#pragma once

#include "store/history.h"

/* Fills *h, which borrows from *text, and tells of what it left out in notices. */
int import_read(const char *path, struct buf *text, struct history *h, struct buf *notices,
                struct error *err);
