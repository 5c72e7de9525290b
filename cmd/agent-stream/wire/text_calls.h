/* text_calls.h: calls that a model wrote as text, in its family's form, because the server has no
 * parser for that or the model slipped. No I/O. */
#pragma once

#include "wire/reply.h"

/* If a complete reply has no calls, and its text ends in some that are not quoted, they become its
 * calls. tools are the tool records on offer, which give the types of parameters. With none, only
 * the built-in tools' names are known. */
void text_calls_recover(struct reply *r, char *const tools[], size_t tool_count);

/* Appends JSON with the slips that have one meaning mended: bare control characters and unknown
 * escapes in strings, and trailing commas. It stops where the first object or list closes, and
 * returns how much of text that took. */
size_t text_calls_mend_json(struct buf *out, struct span text);
