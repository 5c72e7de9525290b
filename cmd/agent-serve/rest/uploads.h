/* uploads.h: a session's uploaded files, in a folder that its tools can read and not write. */
#pragma once

#include "base/error.h"

/* Stores a new file under that name, or a numbered one if it is taken. The caller owns the path. */
char *uploads_store(const char *session_id, const char *name, struct span bytes, struct error *err);
/* The real path of an upload, given by its path or its name; anything else is ERR_POLICY. The
 * caller owns it. */
char *uploads_find(const char *session_id, const char *given, struct error *err);
void uploads_remove(const char *session_id);
