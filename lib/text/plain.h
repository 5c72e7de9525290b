/* plain.h: makes text from a model, a tool or a file safe to write to a terminal. */
#pragma once

#include "base/buf.h"

/* Starts as { 0 }, and carries a sequence that is split between two chunks. */
struct plain {
    enum { PLAIN_TEXT, PLAIN_ESCAPE, PLAIN_CSI, PLAIN_STRING } state;
};

/* Appends text without its escape sequences and control characters; LF and tab stay. Invalid
 * UTF-8 becomes U+FFFD, so split chunks between characters. No sequence hides more than the rest
 * of its line. */
void plain_feed(struct plain *p, struct buf *out, struct span text);
/* The same, for a whole text. */
void plain_add(struct buf *out, struct span text);
/* For a text on its way to a file or an editor: CRLF and form feeds stay too. */
void plain_add_document(struct buf *out, struct span text);
