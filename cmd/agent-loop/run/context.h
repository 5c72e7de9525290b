/* context.h: what the model sees: the last summary, and the stored messages since. It is kept as
 * the lines that came, so that a new stream stage can be told all of it again. */
#pragma once

#include "machine/held.h"
#include "run/spend.h"

struct machine;

struct message {
    size_t start;   /* of its line */
    int64_t tokens; /* an estimate; 0 until one is needed */
    struct spend spend;
};

struct context {
    struct buf summary; /* a raw string, or empty */
    struct buf lines;
    struct message *messages;
    size_t count;
    struct spend carried, total; /* of what was compacted away, and of the whole session */

    /* The provider's own figure for the prompt and the first so many messages. */
    int64_t measured;
    size_t measured_count;

    /* What the stream stage has. */
    bool has_prompt, has_summary, outdated;
    size_t sent;
};

void context_add(struct machine *m, struct record message);
void context_compact(struct machine *m, struct record compaction);
void context_clear(struct machine *m);
/* Lent until the context changes. */
struct record context_message(const struct context *c, size_t index);

/* Brings the stream stage up to date, if it is running. */
void context_send(struct machine *m);
/* The same, if there is enough for it to get on with: otherwise waking it costs more. Not
 * once a run has ended, since there may be no other. */
void context_send_ahead(struct machine *m);
void context_prompt_changed(struct machine *m);
void context_stream_lost(struct machine *m);

/* The size of the next request: measured where that is known, and estimated for the rest. */
int64_t context_tokens(struct machine *m);
/* Estimates, at four bytes a token: of one message, and of the prompt with the summary. */
int64_t context_estimate(struct context *c, size_t index);
int64_t context_overhead(const struct machine *m);
/* Adds to out the last reply's tool_call blocks that have no result. */
void context_unanswered(const struct context *c, struct held_list *out);
/* Whether a reply was broken off. The model never sees it again, and its calls do not count. */
bool context_is_broken(struct record reply);
void context_free(struct context *c);
