/* replay.h: the frames of the turn so far, for a client that comes late. Deltas are joined, so a
 * long reply costs its text and no more. */
#pragma once

#include "base/buf.h"

/* Starts as { 0 }. */
struct replay {
    struct buf lines;
    size_t mark;     /* where the reply under way begins */
    const char *run; /* the type of the delta that lines ends with, or NULL */
    bool truncated;  /* the oldest frames have made room */
};

void replay_add(struct replay *r, struct span line);
/* type is a literal; text is escaped, and has no quotes. */
void replay_add_delta(struct replay *r, const char *type, struct span text);
/* What is there will stay; and the deltas since then are void. */
void replay_mark(struct replay *r);
void replay_void(struct replay *r);
void replay_free(struct replay *r);

/* Appends a delta's frame. */
void replay_emit_delta(struct buf *out, const char *type, struct span text);
