/* emit.h: writes JSON straight into a buffer, with the commas put in.
 *
 *     emit_record(&out, "tool_result");
 *     emit_raw(&out, "id", raw_get(call, "id"));
 *     emit_text(&out, "content", buf_span(&output));
 *     emit_end(&out);
 *
 * A NULL key writes an array element or a whole value. A member whose value is NULL, missing or
 * invalid is left out. Any bytes may be given as text: invalid UTF-8 becomes U+FFFD. */
#pragma once

#include <jv.h>
#include <stdint.h>

#include "base/buf.h"

/* Opens {"type":TYPE, and closes it with a newline. */
void emit_record(struct buf *out, const char *type);
void emit_end(struct buf *out);

void emit_object(struct buf *out, const char *key);
void emit_object_end(struct buf *out);
void emit_array(struct buf *out, const char *key);
void emit_array_end(struct buf *out);

void emit_str(struct buf *out, const char *key, const char *text);
void emit_text(struct buf *out, const char *key, struct span text);
void emit_int(struct buf *out, const char *key, int64_t value);
void emit_number(struct buf *out, const char *key, double value); /* null unless finite */
void emit_bool(struct buf *out, const char *key, bool value);
/* Copies JSON text that we wrote, or that has been through check_json(). */
void emit_raw(struct buf *out, const char *key, struct span raw);
/* A string from what would stand between its quotes, already escaped. Missing is empty. */
void emit_quoted(struct buf *out, const char *key, struct span escaped);
/* Borrows value. */
void emit_jv(struct buf *out, const char *key, jv value);
/* An array of what has been emitted into elements; nothing if that is empty. */
void emit_elements(struct buf *out, const char *key, const struct buf *elements);
/* Copies the members of a raw object, but for those in except, which ends with NULL. */
void emit_members(struct buf *out, struct span object, const char *const except[]);

/* The parts of emit_text(), for a string built from pieces: the comma and key, and escaped text
 * without its quotes. */
void emit_key(struct buf *out, const char *key);
void emit_escaped(struct buf *out, struct span text);
