/* todos.h: the todo list, as lines and as cards. Tasks are raw JSON. */
#pragma once

#include "cards/cards.h"

/* Appends a card with the tasks that differ between the lists, if any do. */
void todos_add_step(struct cards *list, struct span before, struct span after);
/* Appends a card with all of the tasks. */
void todos_add_card(struct cards *list, struct span tasks);
/* Whether any task is under way or still to come. */
bool todos_remain(struct span tasks);
/* Appends a raw task as one styled line, without a newline. */
void todos_line(struct buf *out, struct span task);
/* Appends a line for each task: those under way, then those to come, then the rest. */
void todos_by_urgency(struct buf *out, struct span tasks);
/* Appends "2/5": how many are done. */
void todos_progress(struct buf *out, struct span tasks);
