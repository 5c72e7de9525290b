/* opening.h: what the command line asks of the supervisor: a session, and a prompt. */
#pragma once

#include "cli/prompt.h"
#include "json/json.h"

/* As the flags gave them; the texts are borrowed. */
struct opening {
    bool last, fresh;
    const char *session, *session_id, *fork, *name;
};

/* Fails if the flags exclude each other, or an id could not be one. */
int opening_check(const struct opening *o, struct error *err);
/* Appends the ids and names of this folder's sessions, one a line. */
void opening_offer(struct buf *words);
/* Whether any flag has chosen a session. */
bool opening_chosen(const struct opening *o);
/* Opens a configure record with flags and open: add any more fields, then call emit_end(). */
void opening_emit(struct buf *out, const struct opening *o, jv flags);

/* Appends a user record. What was piped goes in literal, so an @ or a / in it is never expanded. */
int message_read(struct buf *out, char *const words[], bool skip_stdin, struct error *err);
