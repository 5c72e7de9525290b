/* text.h: bytes as text: character boundaries, files as people save them, and terminal-safe text.
 */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"
#define UTF8_BOM "\xef\xbb\xbf"

/* The size of the character that text starts with, stored in *code; 0 if there is no valid one. */
size_t utf8_decode(struct span text, uint32_t *code);
void utf8_encode(struct buf *out, uint32_t code);
/* How many leading bytes are valid. */
size_t utf8_valid_length(struct span text);
/* At most max bytes from the start or the end, with no character cut in two. */
struct span utf8_head(struct span text, size_t max);
struct span utf8_tail(struct span text, size_t max);
static inline struct span utf8_without_bom(struct span text) {
    return span_starts(text, UTF8_BOM) ? span_skip(text, strlen(UTF8_BOM)) : text;
}
/* Without a last character that the next read may yet complete. */
struct span utf8_complete(struct span text);

/* Text as editors save it, turned into the one form that our parsers read. */

/* Appends bytes as UTF-8 with LF line ends and no byte-order mark. They must be UTF-8, or UTF-16
 * with its mark; otherwise the error names the first line that is not. */
int saved_decode(struct span bytes, struct buf *out, struct error *err);
/* For prose, where a wrong letter costs less than the loss of it all: rewrites the bytes that are
 * not UTF-8, taking them for Windows-1252. Returns the first line that had one, or 0. */
size_t saved_modernize(struct buf *bytes);
/* For a file that is to be written back: the same with its line ends left as they are, and the
 * reverse, which appends text with the mark and the encoding that original has. */
int saved_to_utf8(struct span bytes, struct buf *out, struct error *err);
int saved_encode_like(struct span original, struct span text, struct buf *out, struct error *err);
/* Whether bytes start with a mark of UTF-16. */
bool saved_is_utf16(struct span bytes);

/* Makes text from a model, a tool or a file safe to write to a terminal. */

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

/* Whether word, which may be NULL, is one of a list that is split by spaces. */
bool word_among(const char *word, const char *list);
