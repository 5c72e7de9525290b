/* replay.h: a session's replies, given again in place of a model's. */
#pragma once

#include "conversation/conversation.h"

/* Starts as { 0 }. */
struct replay {
    char *path;
    struct conversation replies; /* and nothing else */
    size_t next;
};

/* Does nothing if that file is already loaded. */
int replay_load(struct replay *r, const char *path, struct error *err);
/* Appends the next assistant record that h does not hold yet, and its deltas unless deltas is
 * NULL. It fails if there is none left. */
int replay_next(struct replay *r, const struct conversation *h, struct buf *deltas,
                struct buf *assistant, struct error *err);
void replay_free(struct replay *r);
