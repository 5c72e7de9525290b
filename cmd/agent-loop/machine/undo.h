/* undo.h: the undo command. The session stage says which prompt is meant, the tool stage moves its
 * files, and only then does the conversation move: so a failure can always be tried again. */
#pragma once

#include "record/record.h"

struct machine;

struct undo {
    struct buf prompt; /* the raw object that the session stage gave */
    struct buf moved;  /* the tool stage's last answer */
};

void undo_begin(struct machine *m, unsigned client, struct record r);
void undo_free(struct undo *u);
