/* turn.h: a loop's events as the frames of /ws/sessions/ID, one a line. No I/O. */
#pragma once

#include "transcript/transcript.h"
#include "json/json.h"

/* The frames of the turn so far, for a client that comes late. Deltas are joined, so a long reply
 * costs its text and no more. */
struct replay {
    struct buf lines;
    size_t mark;     /* where the reply under way begins */
    const char *run; /* the type of the delta that lines ends with, or NULL */
    bool truncated;  /* the oldest frames have made room */
};

/* Starts as { 0 }. */
struct turn {
    bool synced;  /* the history has been read; what came before its end is in it */
    bool running; /* between stream_start and stream_end */
    bool compacting, thinking;
    int64_t calls; /* that the run has made */
    struct transcript transcript;
    struct transcript recount; /* of a history that comes again, after an undo */
    char *model;
    jv seen;       /* the ids of the stored messages */
    char *sending; /* the id of the one that began the run, which may never be stored; or NULL */
    jv questions;  /* the frames of those that are open */
    struct replay replay;
};

/* Appends the frames for every client. */
void turn_record(struct turn *t, struct record r, struct buf *out);
/* A message has been sent to the loop. id may be NULL. */
void turn_begin(struct turn *t, const char *id, struct buf *out);
/* Appends the frames for a client that has just connected. */
void turn_greet(const struct turn *t, struct buf *out);
bool turn_busy(const struct turn *t);
void turn_free(struct turn *t);

/* Appends a raw list of todos, each with its index, as the member "tasks". */
void turn_emit_tasks(struct buf *out, struct span tasks);
