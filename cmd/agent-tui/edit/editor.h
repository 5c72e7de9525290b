/* editor.h: text being typed, with a cursor that always stands between graphemes. */
#pragma once

#include "draw/rows.h"

enum { EDITOR_UNDO_STEPS = 32 };

/* What stood between the first `head` and the last `tail` bytes, which have not changed since. */
struct editor_step {
    struct buf text;
    size_t head, tail, cursor;
};

/* Starts as { 0 }. */
struct editor {
    struct buf text;
    size_t cursor;
    struct buf killed;
    struct editor_step undo[EDITOR_UNDO_STEPS]; /* the newest first */
    size_t steps;
    enum { DID_OTHER, DID_TYPE, DID_DELETE, DID_KILL } last;
};

enum motion {
    MOVE_LEFT,
    MOVE_RIGHT,
    MOVE_WORD_LEFT,
    MOVE_WORD_RIGHT,
    MOVE_FIELD_LEFT, /* to white space */
    MOVE_LINE_START,
    MOVE_LINE_END,
};

void editor_move(struct editor *e, enum motion motion);
/* To the row above (-1) or below (1), as folded at that width. False if there is none. */
bool editor_move_row(struct editor *e, int step, int width);
/* Removes what the motion passes. More than a grapheme is kept for editor_yank(), and kills in a
 * row add up. At the end of a line, killing to its end joins the next. */
void editor_delete(struct editor *e, enum motion motion);
void editor_yank(struct editor *e);
/* A key's text. Undo takes typing back a word at a time. */
void editor_type(struct editor *e, struct span text);
/* Puts any text in place of what lies between start and the cursor, as one step. CR becomes LF, a
 * tab four spaces, and control sequences nothing. */
void editor_paste(struct editor *e, size_t start, struct span text);
/* The same, in place of everything. */
void editor_set(struct editor *e, struct span text);
void editor_undo(struct editor *e);
/* Empties it and forgets the steps, but not what was killed. */
void editor_clear(struct editor *e);
void editor_free(struct editor *e);

struct editor_window {
    size_t above, below; /* rows out of sight */
    bool in_bytes;       /* the text is too long for its rows to be counted */
};

/* Appends at most `most` rows, around the cursor, which is marked. The prompt takes two cells. */
struct editor_window editor_render(const struct editor *e, const char *prompt, int width,
                                   size_t most, struct rows *out);
