/* dock.h: what stands below the transcript, between two rules: the editor, with waiting messages
 * and hints above it; or else a picker, or a question. */
#pragma once

#include "app/app.h"

/* Keeps to `most` rows, if that is at all possible. */
void dock_render(struct app *a, int width, size_t most, struct rows *out);
