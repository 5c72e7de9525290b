/* todo.h: the todo tool. tasks is the session's list, an array or invalid, and is only borrowed: it
 * changes by way of a stored todos record. */
#pragma once

#include "json/json.h"

extern const char *const todo_tool; /* its tool record */

/* Appends the todos record to store, if the call changes the list, and the text of its result. */
int todo_run(jv tasks, jv input, struct buf *record, struct buf *text, struct error *err);
/* A list of pending tasks, which the caller owns, from an array of strings. */
jv todo_of_texts(jv texts);
void todo_emit(struct buf *out, jv tasks);
/* Those that are pending or in progress. */
size_t todo_count_open(jv tasks);

/* These append a paragraph for the model: a line about what is still open, and the whole list.
 * They add nothing if there is nothing to say. */
void todo_remind(struct buf *out, jv tasks);
void todo_recite(struct buf *out, jv tasks);

/* A whole number among a call's input, which small models put in quotes; or 0. */
int64_t input_count(jv input, const char *key);
