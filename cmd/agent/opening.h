/* opening.h: which session the command line asks for, as the supervisor's first record. */
#pragma once

#include "json/json.h"

/* As the flags gave them; the texts are borrowed. */
struct opening {
    bool last, fresh;
    const char *session, *session_id, *fork, *name;
};

/* Fails if the flags exclude each other, or an id could not be one. */
int opening_check(const struct opening *o, struct error *err);
/* Whether any flag has chosen a session. */
bool opening_chosen(const struct opening *o);
/* Opens a configure record with flags and open: add any more fields, then call emit_end(). */
void opening_emit(struct buf *out, const struct opening *o, jv flags);
