/* markdown.h: renders a text that is still growing. It is cut into pieces that later text cannot
 * change: a block, a list's item, a line of fenced code. Each is rendered once; only the last,
 * whose size is bounded, is rendered again and again. How the text arrives makes no difference. */
#pragma once

#include "markdown/block.h"
#include "markdown/highlight.h"

/* Starts as { 0 }, and owns nothing. The numbers are offsets in the text. */
struct markdown {
    size_t start, scanned;  /* of the open piece, and of the first line that has not been read */
    size_t end;             /* of the piece's last line that is not blank */
    bool gap, any;          /* an empty row is due before the next piece; a row has been given */
    bool in_list, in_item;  /* of the open piece: it lies in a list; it opens with a bullet */
    size_t head, head_size; /* the first two lines of the table that the piece is or continues */
    char fence;             /* '`' or '~' inside fenced code */
    size_t fence_size, fence_indent;
    struct highlight highlight;
};

/* Appends the rows of the pieces that have become final. text is all that there is so far, without
 * control characters. */
void markdown_settle(struct markdown *m, struct span text, struct block_look look,
                     struct rows *out);
/* Then appends the rest, as it looks now. */
void markdown_rest(const struct markdown *m, struct span text, struct block_look look,
                   struct rows *out);
/* Puts the last fenced code of text in out, as it was written. False if there is none. */
bool markdown_last_code(struct span text, struct buf *out);
/* Both of the first two, for a whole text. */
void markdown_render(struct span text, struct block_look look, struct rows *out);
