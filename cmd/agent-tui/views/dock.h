/* dock.h: what the views show below the cards: the todos, and the editor, picker or question. */
#pragma once

#include "app/app.h"

/* The todo list while it is being worked through, in a few rows around the task under way. */
void dock_todos(const struct app *a, int width, struct rows *out);
/* What stands between two rules: the editor, with waiting messages and hints above it; or else a
 * picker, or a question. Keeps to `most` rows, if that is at all possible. */
void dock_render(struct app *a, int width, size_t most, struct rows *out);
