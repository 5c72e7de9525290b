/* stored.h: the records that a session file holds, and the state that they carry. */
#pragma once

#include "record/types.h"

#define SESSION_VERSION 1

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

/* The value of each state record that is in force, as raw JSON, or empty. Starts as { 0 }. */
struct state {
    struct buf of[RECORD_TYPE_COUNT];
};

void state_set(struct state *s, enum record_type type, struct span raw);

static inline struct span state_get(const struct state *s, enum record_type type) {
    return buf_span(&s->of[type]);
}

/* Whether r gives that type of state a value, perhaps an empty one, which is left in *value. */
bool state_given(struct record r, enum record_type type, struct span *value);
/* Takes in the next record of a session. */
void state_follow(struct state *s, struct record r);
/* Appends the record that sets one type of state, unless that is empty; and those of all types. */
void state_emit_record(struct buf *out, const struct state *s, enum record_type type);
void state_emit_records(struct buf *out, const struct state *s);
void state_free(struct state *s);

/* Appends r as it is stored: with a time, and a compaction with the state that is in force. */
void stored_emit(struct buf *out, struct record r, const struct state *s);
