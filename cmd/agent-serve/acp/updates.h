/* updates.h: a loop's events as session/update notifications. No I/O. */
#pragma once

#include "transcript/transcript.h"
#include "json/json.h"

/* Fill in the first four, which are borrowed. */
struct updates {
    struct buf *out;
    const char *session_id, *workspace;
    bool shows_notices;
    struct transcript transcript;
    int64_t used; /* as the last usage_update had it */
    jv outputs;   /* the end of each running call's output, by its id */
    jv unsent;    /* the ids of those whose output has grown */
};

void updates_record(struct updates *u, struct record r);
/* Sends the output that has gathered, since each update repeats all of it. */
void updates_flush(struct updates *u);
/* Appends the member "toolCall" for a question. */
void updates_emit_asked_call(const struct updates *u, struct record question);

/* These surround the members of an update of that kind. */
struct buf *updates_begin(const struct updates *u, const char *kind);
void updates_end(const struct updates *u);
void updates_free(struct updates *u);
