/* templates.h: prompts kept in files, called up as /NAME. The context holds each as {description,
 * body, [hint]}. Another agent's has what templates_read_dialect() adds; one with skill stands for
 * the skill of that name. */
#pragma once

#include "context/fill.h"

/* Call skills_load() first. */
void templates_load(struct context *c);
/* Adds to a template or a skill what fill_template() needs of another agent's front matter. */
void templates_read_dialect(struct context *c, jv *template, const char *path, jv fields,
                            const char *dialect);
