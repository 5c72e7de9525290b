/* trail.h: what a subagent has said and done, gathered from its events as they come, so that none
 * of it is lost if the subagent is stopped or dies. */
#pragma once

#include "record/record.h"
#include "json/json.h"

/* Starts as { 0 }. */
struct trail {
    struct buf said;     /* the end of it */
    jv changed;          /* as keys, the files that its edits and writes changed */
    struct buf commands; /* the last few, a line each */
};

void trail_take(struct trail *t, struct record event);
/* Each appends a paragraph, or nothing. */
void trail_tell_words(struct buf *out, const struct trail *t);
void trail_tell_files(struct buf *out, const struct trail *t);
void trail_tell_commands(struct buf *out, const struct trail *t);
void trail_free(struct trail *t);
