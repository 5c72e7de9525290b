/* panel.h: the side panel of the full-screen view. */
#pragma once

#include "app/app.h"

/* The work comes first: todos, changed files, jobs and subagents, which share the height. */
void panel_render(const struct app *a, int width, size_t height, struct rows *out);
