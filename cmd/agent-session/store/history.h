/* history.h: the whole conversation, compacted or not, as the rewinds in its file leave it. */
#pragma once

#include "store/stored.h"

/* Starts as { 0 }. A turn is a user record and all that follows it up to the next. */
struct history {
    struct record *records; /* lent from the text that was read */
    size_t count;           /* those in force */
    size_t total;           /* with the undone turns, which a rewind can still bring back */
    struct state state;     /* only what an undo leaves; the rest is in the records */
    bool imported;          /* set before reading, to leave out the state that is local */
    size_t foreign;         /* records of kinds that sessions do not hold */
    char **mended;
    size_t mended_count;
};

void history_read(struct history *h, struct span text, struct damage *damage);
/* The number of turns in the first count records. */
size_t history_turns(const struct history *h, size_t count);
/* The number of records before the Nth user record, from 1; all of them if there are fewer. */
size_t history_before(const struct history *h, size_t turn);
/* Appends the state records that are newer than those in force, since an undo leaves them. */
void history_emit_lasting(struct buf *out, const struct history *h);
void history_free(struct history *h);

#define auto_history __attribute__((cleanup(history_free)))

/* To just before that user record, from 1, or to the very end with one more than there are.
 * If before is 0, back by so many turns; a negative number goes forward. */
struct rewind {
    int64_t before, back;
};

/* Appends the rewind record for the session in text, or nothing if it stands there already. It is
 * one line, so that it is stored whole or not at all. */
int rewind_emit(struct buf *out, struct span text, struct rewind to, struct error *err);

/* Appends the prompts record of agent-protocol(7). A prompt is the turns of one run. */
void prompts_emit(struct buf *out, const struct history *h);
