/* diff.h: a unified diff as rows: numbered, in its language's colours, with the changed lines
 * tinted and the changed words marked. */
#pragma once

#include "draw/rows.h"
#include "draw/text.h"

struct diff_size {
    size_t added, removed, files;
    bool creates; /* it is of one file, which is new */
};

struct diff_size diff_measure(struct span diff);
/* Appends "+3 -1". */
void diff_add_size(struct buf *out, struct diff_size size);
/* Moves the first file's part of *diff to *part, with its name. False at the end. */
bool diff_next_file(struct span *diff, struct span *name, struct span *part);
/* Appends the first `most` lines, and returns how many more there are. With names, each file gets
 * a heading, and whatever is not part of a hunk is shown too. */
size_t diff_render(struct span diff, int width, bool names, size_t most, struct rows *out);
/* Appends styled, which is line with marks in it, tinted as an added or a removed line. Nothing is
 * marked if partner is missing, or is too unlike line for that to help. */
void diff_mark_words(struct buf *out, struct span styled, struct span line, struct span partner,
                     bool added);
