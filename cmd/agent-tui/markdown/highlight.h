/* highlight.h: colours code a line at a time, by its words, strings and comments. */
#pragma once

#include "draw/text.h"

struct language;

struct highlight {
    const struct language *language; /* NULL leaves the code as it is */
    const char *closer;              /* what ends the comment or string that is still open */
    const char *style;
};

/* From the word after a code fence. */
struct highlight highlight_begin(struct span name);
/* From a file's extension or name. */
struct highlight highlight_file(struct span path);
/* Appends the line as styled text. */
void highlight_line(struct highlight *h, struct span line, struct buf *out);
