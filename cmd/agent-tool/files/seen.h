/* seen.h: which files the model has seen, and as what. A tool notes that in its result's details,
 * so it is stored with the session. The notes reach each runner again as seen records. */
#pragma once

#include "base/limits.h"
#include "record/record.h"
#include "json/json.h"

/* A larger file never counts as seen, which spares each read of it a pass over the whole. */
#define SEEN_LARGEST (4 * MIB)
#define SEEN_TO_END INT32_MAX

/* Starts as { 0 }. */
struct seen {
    jv files; /* by path: {hash, parts: {FIRST LINE: LAST LINE}} */
};

enum seen_state { SEEN_NEVER, SEEN_BEFORE_A_CHANGE, SEEN_IN_PART, SEEN_WHOLE };

/* Appends to notes, the elements of a JSON list, that these lines of bytes have been shown. */
void seen_note(struct buf *notes, const char *workspace, const char *path, struct span bytes,
               int64_t first, int64_t last);
/* Appends the seen record for a raw list of notes. */
void seen_record(struct buf *out, struct span notes);
void seen_take(struct seen *s, struct record r);
/* How much has been seen of the file at path, which now holds bytes. */
enum seen_state seen_state(const struct seen *s, const char *workspace, const char *path,
                           struct span bytes);
