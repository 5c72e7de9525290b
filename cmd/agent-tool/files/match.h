/* match.h: finds the text that an edit means, and splices bytes. No I/O, and no decoding: every
 * byte outside a match stays as it is. */
#pragma once

#include "base/buf.h"
#include "text/apply_patch.h"

enum match_level {
    MATCH_BYTES,
    MATCH_LINE_ENDS, /* CRLF is LF */
    MATCH_LOOSE,     /* and blanks at a line's end, curly quotes, dashes and odd spaces are plain */
    MATCH_INDENT,    /* and lines may be indented otherwise, if all alike */
};

struct match_edit {
    struct span old_text, new_text;
    bool all;
    int64_t count; /* if not 0, so many places must match */
};

struct match_report {
    size_t count;
    size_t line; /* of the first, from 1 */
    enum match_level level;
};

/* Appends text with the edit made. Fails with ERR_NOT_FOUND if nothing matches. */
int match_apply(struct span text, struct match_edit edit, struct buf *out,
                struct match_report *report, struct error *err);
/* The same for a chunk of a patch, which matches whole lines: the first such from the offset *from
 * on, or else before it. Sets *from to where the chunk ends in what it appends. */
int match_chunk(struct span text, const struct apply_patch *chunk, size_t *from, struct buf *out,
                struct match_report *report, struct error *err);
/* Appends text with lines, which end as its own do, put after the first count of those. */
int match_insert(struct span text, size_t count, struct span lines, struct buf *out,
                 struct error *err);
/* Appends text as it is compared at that level. */
void match_fold(struct span text, enum match_level level, struct buf *out);

/* Whether every line of old ends in CRLF, and those of text in LF. */
bool match_needs_crlf(struct span old, struct span text);
/* Appends text with CRLF for each LF. */
void match_add_crlf(struct buf *out, struct span text);

/* Appends advice that quotes the lines of text most like wanted, with their white space visible. */
void match_nearest(struct span text, struct span wanted, struct buf *out);
