/* lines.h: splits what a descriptor gives into lines, at LF only. In a poll loop, call
 * lines_fill() once when the descriptor is readable, then lines_next() until it says no. */
#pragma once

#include "base/error.h"

/* Starts as { .fd = fd }, which it borrows. */
struct lines {
    int fd;
    bool ended;    /* the input is over, though lines may remain */
    size_t number; /* of the last line given, from 1 */
    struct buf data;
    size_t start, scanned;
};

/* One read(). Having nothing to read yet is no failure; a line past LIMIT_RECORD is. */
int lines_fill(struct lines *l, struct error *err);
/* The next whole line without its LF, lent until the next fill. Once the input has ended, an
 * unfinished line counts too. */
bool lines_next(struct lines *l, struct span *line);
/* Waits for the next line: 1 if there is one, 0 at the end of input, or -1. */
int lines_read(struct lines *l, struct span *line, struct error *err);
/* Ends the loan of the lines given so far, as a fill does, and frees what a huge one took. */
void lines_forget(struct lines *l);
void lines_free(struct lines *l);

#define auto_lines __attribute__((cleanup(lines_free)))
