/* stored.h: the records that a session file holds, and the state that they carry. */
#pragma once

#include "record/record.h"

#define SESSION_VERSION 1

enum stored_kind {
    STORED_NOT,
    STORED_MESSAGE,
    STORED_COMPACTION,
    STORED_NAME,
    STORED_TODOS,
    STORED_REWIND,
};

enum stored_kind stored_kind(struct record r);
/* Fails if r is of a stored kind and lacks a field that its readers need. */
int stored_check(struct record r, struct error *err);

/* What reading has found wrong. Starts as { 0 }. */
struct damage {
    size_t skipped, repaired;
    const char *first_skipped, *first_repaired; /* within the earliest such lines */
};

/* 1 for a sound record, 0 for a blank line, -1 for a damaged one, which is noted in *damage. A
 * record that had to be mended is left in scratch. */
int stored_parse(struct span line, struct buf *scratch, struct record *out, struct damage *damage);
/* Appends a notice for each kind of damage. text is all that was read, and label its name. */
void damage_report(struct buf *notices, struct damage damage, struct span text, const char *label);

/* What outlives a compaction, as raw JSON; empty where there is none. Starts as { 0 }. */
struct state {
    struct buf name, todos;
};

void state_set(struct buf *member, struct span raw);
/* Takes in the next record of a session. */
void state_follow(struct state *s, struct record r);
/* Appends a name record and a todos record, as far as s has them. */
void state_emit_records(struct buf *out, const struct state *s);
void state_free(struct state *s);

/* Appends r as it is stored: with a time, and a compaction with the state that is in force. */
void stored_emit(struct buf *out, struct record r, const struct state *s);
