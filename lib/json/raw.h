/* raw.h: reads JSON text where it lies, so that a value can be forwarded without being re-printed.
 *
 * A "raw" span is the text of one value, quotes and escapes included, lent from the text that it
 * was found in. A missing value has a NULL ptr, and every function accepts that or a value of the
 * wrong kind, so lookups chain. Malformed text is never read out of bounds, but gives answers that
 * mean nothing: pass what comes from outside through check.h first. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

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

/* The door through which foreign JSON text passes before raw.h reads it. */

/* Fails unless *text is one JSON value within the nesting limit. On success *text is trimmed and
 * fit to go in a record: one line of valid UTF-8, with no lone surrogate and no bare U+2028 or
 * U+2029. If that took mending, *text now points into scratch, whose contents are replaced. */
int check_json(struct span *text, struct buf *scratch, struct error *err);
/* The same for a value that is to be put inside so many levels of a record, which count too. */
int check_json_within(int levels, struct span *text, struct buf *scratch, struct error *err);

/* A member to be found, for a struct of raw spans. A list of these ends with { 0 }. */
struct check_field {
    const char *key;
    size_t length, offset;
    const struct check_field *inside; /* its own members, or those of its first element; or NULL */
};

#define CHECK_FIELD(key, type, member) key, sizeof(key) - 1, offsetof(type, member)

/* As check_json(), and in the same pass fills in *found, which starts as { 0 }. Of members with one
 * name the first counts. The spans are lent from the text as it was, before any mending. */
int check_json_fields(struct span *text, struct buf *scratch, const struct check_field *fields,
                      void *found, struct error *err);

/* Whether a raw string needs no mending. */
bool check_clean_string(struct span raw);

/* Only the mending, for text whose grammar is known to be right. Appends to out. */
void check_mend(struct buf *out, struct span text);
