/* note.h: what the server keeps about a session beside its records: "profile" and "pinned". */
#pragma once

#include "json/json.h"

/* An object, perhaps empty, which the caller owns. */
jv note_read(const char *id);
/* Takes value. */
int note_set(const char *id, const char *key, jv value, struct error *err);
void note_remove(const char *id);
