/* stored.h: a session file: its first line, its records, the state that they carry, and damage. */
#pragma once

#include "base/id.h"
#include "base/limits.h"
#include "io/fd.h"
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

/* Line 1. Starts as { 0 }, and owns its members; any but id may be NULL. */
struct head {
    struct id id;
    char *cwd, *time, *parent_id, *name;
    bool audited; /* from its start, it has what a receipt needs */
};

/* Fills in what line 1 of text has. 1 if that is a session record, 0 if not, and -1 if it is of a
 * format that is newer than ours. */
int head_read(struct head *h, struct span text, struct error *err);
/* Opens a session record, which has the state's name if there is one: finish with emit_end(). */
void head_emit(struct buf *out, const struct head *h, const struct state *s);
void head_free(struct head *h);

/* A session file as it stood at one moment, mapped, so that only what is read costs. Starts as
 * { 0 }, and owns its members. */
struct mapping {
    struct span text;
    char *label; /* for messages */
    struct head head;
    bool has_head;
    struct damage damage;
};

/* Borrows fd. Call mapping_free() whether or not these fail. */
int mapping_of_fd(struct mapping *m, int fd, const char *label, struct error *err);
int mapping_open(struct mapping *m, const char *path, struct error *err);
/* Appends notices of the damage that readers have met. */
void mapping_report(const struct mapping *m, struct buf *notices);
void mapping_free(struct mapping *m);

#define auto_mapping __attribute__((cleanup(mapping_free)))

/* Output that leaves in pieces, so that little is held and its reader starts early. Starts as
 * { .fd = fd }, which it borrows. Append to data. */
struct sink {
    int fd;
    struct buf data;
};

static inline int sink_flush(struct sink *s, struct error *err) {
    return fd_flush(s->fd, &s->data, err);
}

/* Flushes if enough has gathered. */
static inline int sink_spill(struct sink *s, struct error *err) {
    return s->data.len < 48 * KIB ? 0 : sink_flush(s, err);
}

static inline void sink_free(struct sink *s) {
    buf_free(&s->data);
}

#define auto_sink __attribute__((cleanup(sink_free)))
