/* preview.h: the diff that a write or an edit would make, for a question. */
#pragma once

#include "hooks/event.h"

/* False, with nothing appended, for any other call. path is canonical; shown is its name in the
 * diff. */
bool preview_change(const struct event *call, const char *path, const char *shown,
                    const struct setup *setup, struct buf *out);
