/* block.h: renders a piece of Markdown that stands by itself, through md4c. */
#pragma once

#include "base/buf.h"
#include "draw/rows.h"

struct block_look {
    int width, margin;
    const char *style; /* for all of the text, in place of its own colours; or NULL */
    bool in_list;      /* its indentation is a list item's, and makes no code of it */
};

/* source holds no control characters but LF and tab. */
void block_render(struct span source, struct block_look look, struct rows *out);
/* Appends a line of code, highlighted or not, as it is set off from prose: on a tint, and with
 * no margin or break that a copy would bring along. */
void block_code(struct span styled, struct block_look look, struct rows *out);

/* It is put before the colon of a link's definition, and is to be left out of the text that is
 * shown. */
enum { REFERENCES_WEDGE = LAST_MARK + 1 };
