/* vi_motions.h: where vi's motions and text objects lead. Nothing here changes the text. */
#pragma once

#include "edit/editor.h"

struct vi_range {
    size_t from, to; /* a motion's to is where it puts the cursor, and may be the lesser */
    enum { VI_EXCLUSIVE, VI_INCLUSIVE, VI_LINES } kind;
};

enum vi_outcome { VI_DONE, VI_PARTIAL, VI_WRONG };

/* keys are such as "w", "fx" or "gg". count is 0 if none was typed. */
enum vi_outcome vi_motion(const struct editor *e, struct span keys, size_t count,
                          struct vi_range *out);
/* keys are such as "iw", "a(" or "i\"". */
enum vi_outcome vi_object(const struct editor *e, struct span keys, struct vi_range *out);

size_t vi_line_start(const struct editor *e, size_t at);
size_t vi_line_end(const struct editor *e, size_t at);
/* Past the line's indentation. */
size_t vi_line_text(const struct editor *e, size_t at);
