/* todos.h: a todo list, which is a raw array of tasks, as styled text. */
#pragma once

#include "chat/item.h"

/* Appends a task as one line, without a newline. */
void todos_line(struct buf *out, struct span task);
/* Appends a line for each task: those under way, then those to come, then the rest. */
void todos_by_urgency(struct buf *out, struct span tasks);
/* Appends "2/5": how many are done. */
void todos_progress(struct buf *out, struct span tasks);
/* Adds a card with the tasks that differ between the lists, if any do. */
void todos_announce(struct cards *list, struct span before, struct span after);
