/* references.h: reference links, in a text that is shown before their definitions have come. They
 * are drawn as footnotes: the link keeps its [label], and the definition stays where it is. */
#pragma once

#include "base/buf.h"

/* It stands before the colon of a definition, and is to be left out of the text that is shown. */
enum { REFERENCES_WEDGE = 3 };

/* Appends source, changed so that md4c takes its definitions for text, and each [text][label] for
 * a link to the address "[label]". */
void references_mark(struct buf *out, struct span source);
