/* panel.h: the files of the page that frames the panels, and the panels that we make. */
#pragma once

#include "json/json.h"

struct shell_file {
    const char *name, *text;
};

/* Ends with { 0 }. */
extern const struct shell_file shell_files[];

/* The panels that we make. Each appends one whole HTML file, which needs no other. With an
 * input_id, it has a form that answers to that id. */

void panel_placeholder(struct buf *out);
/* Goes on to its own address with "run" in the query: at once where that is safe, else if asked. */
void panel_gate(struct buf *out);
/* For the end of a panel that we did not make: has the page offer its links to the user. */
void panel_add_link_script(struct buf *out);
void panel_markdown(struct buf *out, struct span markdown, const char *input_id);
/* Fails if the text holds no diff. */
int panel_diff(struct buf *out, struct span diff, const char *input_id, struct error *err);
/* Borrows a lesson from lesson_parse(). */
void panel_lesson(struct buf *out, jv lesson, const char *input_id);

/* lesson.c: a lesson as somebody saved it, in the one shape that its panel's script draws. */
/* The result has only the schema's members, in its order. Each list is there, of objects; each
 * other member is a string, or absent. The caller owns it. */
int lesson_parse(struct span bytes, jv *out, struct error *err);
