/* vi.h: vi's command mode, over an editor. Its insert mode is the editor as it always is. */
#pragma once

#include "edit/editor.h"

/* Starts as { 0 }, which is inserting. */
struct vi {
    bool commanding;
    bool whole_lines;   /* what the editor has killed was taken by lines */
    struct buf typed;   /* the command so far */
    struct buf search;  /* the last f, F, t or T, and its character */
    struct buf change;  /* the last command that changed the text */
    struct buf entered; /* what was inserted after it */
    size_t insert_start;
    bool records; /* the insertion under way follows a command */
};

/* Leaves insert mode, or drops a command that is half typed. False if it had neither to do. */
bool vi_escape(struct vi *v, struct editor *e);
/* Takes a character in command mode. Returns -1 or 1 for a k or j that would leave the text. */
int vi_type(struct vi *v, struct editor *e, struct span character);
/* In command mode the cursor is on a character, and never past the end of its line. */
void vi_settle(const struct vi *v, struct editor *e);
/* Goes back to inserting, for a new text. */
void vi_reset(struct vi *v);
void vi_free(struct vi *v);
