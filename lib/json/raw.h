/* raw.h: reads JSON text where it lies, so that a value can be forwarded without being re-printed.
 *
 * A "raw" span is the text of one value, quotes and escapes included, lent from the text that it
 * was found in. A missing value has a NULL ptr, and every function accepts that or a value of the
 * wrong kind, so lookups chain. Malformed text is never read out of bounds, but gives answers that
 * mean nothing: pass what comes from outside through check.h first. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

enum raw_kind { RAW_MISSING, RAW_NULL, RAW_BOOL, RAW_NUMBER, RAW_STRING, RAW_ARRAY, RAW_OBJECT };

enum raw_kind raw_kind(struct span raw);

/* The first member of that name. It costs a scan of the members before it. */
struct span raw_get(struct span object, const char *key);
/* Several members in one scan: values[i] is set for each of the NULL-terminated keys. */
void raw_pick(struct span object, const char *const keys[], struct span values[]);

/* Walks an array or an object:
 *     for (struct raw_walk w = raw_walk(list); raw_next(&w);) use(w.key, w.value); */
struct raw_walk {
    struct span key; /* a raw string; missing in an array */
    struct span value;
    const char *at, *end;
    bool keyed;
};

struct raw_walk raw_walk(struct span container);
bool raw_next(struct raw_walk *w);

/* Whether raw is a string equal to text. */
bool raw_is(struct span raw, const char *text);
bool raw_true(struct span raw);
int64_t raw_int(struct span raw, int64_t fallback);
double raw_number(struct span raw, double fallback);
/* What stands between a string's quotes, still escaped. Missing for any other kind. */
struct span raw_inside(struct span raw);
/* Appends a string's text; a lone surrogate becomes U+FFFD. Any other kind adds nothing. */
void raw_text(struct buf *out, struct span raw);
/* A string's text, which the caller owns. NULL for any other kind. */
char *raw_dup(struct span raw);
/* Whether raw is anything but a string with more than white space in it. */
bool raw_blank(struct span raw);
