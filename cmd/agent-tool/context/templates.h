/* templates.h: prompts kept in files, called up as /NAME. The context holds each as
 * {description, body, [hint]}. */
#pragma once

#include "context/context.h"

void templates_load(struct context *c);
/* Appends body with $1, $2... replaced by the words of arguments, which quotes may group, and $@
 * and $ARGUMENTS by all of it. If body has no place for them, they follow it. */
void templates_fill(struct span body, struct span arguments, struct buf *out);
