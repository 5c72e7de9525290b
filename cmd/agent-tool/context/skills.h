/* skills.h: Agent Skills. The context holds each as {description, location, body, [hint], hidden}.
 */
#pragma once

#include "context/fill.h"

void skills_load(struct context *c);
/* Appends the part of the prompt that lists them; nothing if the model may use none. */
void skills_describe(const struct context *c, struct buf *out);
/* Appends what "/skill:NAME arguments" stands for. 1, 0 if there is no such skill, or -1. */
int skills_expand(const struct context *c, const char *name, struct span arguments,
                  struct filled *filled, struct error *err);
