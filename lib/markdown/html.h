/* html.h: any text, from anyone, as part of a web page. The result is valid UTF-8 without control
 * sequences, runs nothing and loads nothing. */
#pragma once

#include "base/buf.h"

/* Appends text as text. It may stand in an element or in a quoted attribute. */
void html_text(struct buf *out, struct span text);

/* Appends GitHub-flavoured Markdown as balanced HTML. Raw HTML in it is shown as text, an image
 * becomes a link to it, and a link that is not http, https or mailto leads nowhere. */
void html_markdown(struct buf *out, struct span markdown);
