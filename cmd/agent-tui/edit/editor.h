/* editor.h: text being typed, with a cursor that always stands between graphemes. */
#pragma once

#include "edit/pastes.h"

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
    size_t steps, edits;                        /* edits counts every step that was ever begun */
    enum { GROUP_NONE, GROUP_EMPTY, GROUP_OPEN } group;
    struct pastes pastes; /* whose labels count as one grapheme each */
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

/* The offsets a grapheme away from at, within the text. */
size_t editor_before(const struct editor *e, size_t at);
size_t editor_after(const struct editor *e, size_t at);
/* Puts the cursor at that offset, or after the grapheme that it lies in. */
void editor_place(struct editor *e, size_t at);
void editor_move(struct editor *e, enum motion motion);
/* To the row above (-1) or below (1), as folded at that width. False if there is none. */
bool editor_move_row(struct editor *e, int step, int width);
/* Removes what the motion passes. More than a grapheme is kept for editor_yank(), and kills in a
 * row add up. At the end of a line, killing to its end joins the next. */
void editor_delete(struct editor *e, enum motion motion);
void editor_yank(struct editor *e);
/* A key's text. Undo takes typing back a word at a time. */
void editor_type(struct editor *e, struct span text);
/* Puts any text in place of what lies between start and the cursor, as one step. CR becomes LF,
 * and control sequences nothing. */
void editor_paste(struct editor *e, size_t start, struct span text);
/* The same, in place of what lies between start and end. */
void editor_replace(struct editor *e, size_t start, size_t end, struct span text);
/* The same at the cursor, but a long text is folded into a label. */
void editor_paste_folded(struct editor *e, struct span text);
/* Puts its text in place of the label before the cursor. False if there is none. */
bool editor_unfold(struct editor *e);
/* Appends the text as it is to be sent, with no labels. */
void editor_contents(const struct editor *e, struct buf *out);
/* As editor_replace(), in place of everything. */
void editor_set(struct editor *e, struct span text);
/* Until editor_ungroup(), all edits are one step: with joins, the one that was just made. */
void editor_group(struct editor *e, bool joins);
void editor_ungroup(struct editor *e);
void editor_undo(struct editor *e);
/* Empties it and forgets the steps, but not what was killed or pasted. */
void editor_clear(struct editor *e);
void editor_free(struct editor *e);

struct editor_window {
    size_t above, below; /* rows out of sight */
    bool in_bytes;       /* the text is too long for its rows to be counted */
};

/* Appends at most `most` rows, around the cursor, which is marked. The prompt takes two cells. */
struct editor_window editor_render(const struct editor *e, const char *prompt, int width,
                                   size_t most, struct rows *out);
