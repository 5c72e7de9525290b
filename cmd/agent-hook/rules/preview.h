/* preview.h: the diff that a write or an edit would make, for a question. */
#pragma once

#include "hooks/event.h"

/* Fills out, which is empty; false for any other call. Where the file cannot be read, or the text
 * to replace is not in it exactly, the diff is of the call's own texts. path is canonical; shown is
 * its name in the diff. */
bool preview_change(const struct event *call, const char *path, const char *shown,
                    const struct setup *setup, struct buf *out);
