/* standins.h: the messages that stand in for those before a cut. No I/O.
 *
 * First come the settled ones, to which a later clearing only adds, so that the provider's cache
 * of them holds: the user's words, instructions, and a digest with a line for each turn. Then come
 * the calls that are carried. */
#pragma once

#include "clearing/past_calls.h"

/* Starts as { 0 }. */
struct standins {
    struct buf records; /* the elements of a JSON list */
    size_t count, settled;
    size_t settled_before; /* how many of them the context had settled already */
    int64_t new_tokens;    /* of all but those */
    bool forgot;           /* some instructions found no room */
};

/* For a clearing. cut is the position of a reply, and calls were read for it. Paths are shown
 * relative to folder. todos is the task list as a text, or empty. */
void standins_for_clearing(struct standins *s, struct context *c, size_t cut,
                           const struct past_calls *calls, const char *folder, struct span todos);
/* For a compaction, whose summary replaces the digest. The user's words and the instructions take
 * at most room tokens, and the newest have the first claim. */
void standins_for_summary(struct standins *s, struct context *c, size_t cut,
                          const struct past_calls *calls, const char *folder, int64_t room);
/* The turn at which a stand-in joined the digest; 0 if a summary would not replace it. */
int64_t standin_digested_at(struct record standin);
/* Writes them as members of a clearing or compaction record. */
void standins_emit(struct buf *out, const struct standins *s);
void standins_free(struct standins *s);

#define auto_standins __attribute__((cleanup(standins_free)))
