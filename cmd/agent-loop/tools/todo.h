/* todo.h: the session's task list. It changes only by way of a stored todos record. */
#pragma once

#include "json/json.h"

struct machine;

struct todos {
    jv tasks; /* an array, or invalid */
};

bool todo_any(const struct todos *t);
/* tasks is a raw list; if it is missing, nothing changes. */
void todo_load(struct todos *t, struct span tasks);
/* Stores a new list, all pending. Borrows texts, an array of strings. */
void todo_set(struct machine *m, jv texts);
void todo_emit(struct buf *out, const struct todos *t);

/* These append a paragraph for the model: a line about what is still open, and the whole list.
 * They add nothing if there is nothing to say. */
void todo_remind(struct buf *out, const struct todos *t);
void todo_recite(struct buf *out, const struct todos *t);
void todo_free(struct todos *t);
