/* panel.h: the panels that we make. Each appends one whole HTML file, which needs no other. With an
 * input_id, it has a form that answers to that id. */
#pragma once

#include "json/json.h"

void panel_placeholder(struct buf *out);
/* Goes on to its own address with "run" in the query: at once where that is safe, else if asked. */
void panel_gate(struct buf *out);
void panel_markdown(struct buf *out, struct span markdown, const char *input_id);
/* Fails if the text holds no diff. */
int panel_diff(struct buf *out, struct span diff, const char *input_id, struct error *err);
/* Borrows a lesson from lesson_parse(). */
void panel_lesson(struct buf *out, jv lesson, const char *input_id);
