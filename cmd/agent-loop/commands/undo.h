/* undo.h: the undo command. The session stage says which prompt is meant, the tool stage moves its
 * files, and only then does the conversation move: so a failure can always be tried again. */
#pragma once

#include "core/questions.h"
#include "stages/catalog.h"
#include "stages/session.h"

struct undo {
    struct core *core;
    struct stages *stages;
    const struct catalog *catalog;
    struct session *session;
    struct questions *questions;

    struct record command; /* lent */
    int state;             /* a row of the table in undo.c */
    struct buf prompt;     /* a raw object: the prompts that are meant, as if they were one */
    struct buf listed;     /* for list, the session stage's array of them all */
    struct buf files;      /* the tool stage's last answer */
};

/* Borrows command until undo_finish(). */
void undo_begin(struct undo *u, struct record command);
enum progress undo_step(struct undo *u);
/* Sends undone, whether or not it failed. */
void undo_finish(struct undo *u);
void undo_free(struct undo *u);
