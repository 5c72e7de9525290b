/* content.h: the content blocks of an MCP tool's result, as text and images. */
#pragma once

#include "base/buf.h"

/* Appends a raw result's text. Pictures that a model can take go to images, as an array's elements,
 * if that is given. Whatever else cannot be shown gets a line that says what it was. */
void content_render(struct span result, struct buf *text, struct buf *images);
