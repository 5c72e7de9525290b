/* chat.h: the model that every view shows: what the supervisor's events add up to. It does no I/O
 * and reads no clock. */
#pragma once

#include "cards/diff.h"
#include "cards/todos.h"
#include "transcript/transcript.h"

/* Nothing tells us when a job ends, so the list is asked for while there are any. */
enum { CHAT_JOBS_SOON_MS = 100, CHAT_JOBS_AGAIN_MS = 2000 };

/* The files that the session's calls have edited, the latest last. */
struct changes {
    struct change {
        char *path;
        struct diff_size size; /* of all its edits together */
    } * all;
    size_t count;
};

/* Starts as { 0 }. Owns its members. Strings are safe to show, and NULL until they are known. */
struct chat {
    struct transcript transcript; /* of the open session */
    struct cards cards;
    size_t first;       /* where the open session's cards begin */
    size_t forgotten;   /* how many of them came before those, and are not held */
    size_t most_shown;  /* of a stored session's messages; 0 for all */
    bool brief_rewinds; /* what was shown before an undo is still in sight */

    char *session_id, *cwd, *name, *model, *fallback, *thinking, *profile, *connection;
    bool ready;   /* a status has come */
    bool created; /* the session is a new one */
    bool saved;   /* the session has a file, or will have once it has a message */
    enum transcript_phase phase;
    bool expecting;     /* work has been asked for, and not heard of yet */
    bool running;       /* as phase, but false from a run's result on */
    int64_t busy_since; /* or 0 */
    int64_t now;        /* when the last record came */
    int64_t context_tokens, context_window, turns;
    struct usage usage;
    double cost;                                      /* negative if it is unknown */
    struct buf header, access, queued, catalog, jobs; /* raw JSON, as the events gave it */
    struct buf drafted; /* the last call_delta of the reply under way */
    struct changes changes;
    bool had_jobs;       /* so any call may have changed them */
    int64_t jobs_due;    /* when to ask for the jobs again, or 0 */
    size_t told;         /* !commands that have their cards, and are yet to come back as messages */
    bool todos_live;     /* the list has changed since it was last made a card */
    struct rows prompts; /* the session's user records: what was typed, in order */
    struct rows questions; /* the open ones, as records; the first is being asked */
    struct error failure;  /* the last, until something else happens */

    /* A stored session is read with `history` and `sync`. */
    enum { LOAD_NONE, LOAD_HISTORY, LOAD_SYNC } loading;
    bool rewound;         /* it is the same session as before */
    struct rows past;     /* its latest records */
    size_t passed;        /* how many messages came before those */
    struct buf missed;    /* the result of a run that ended meanwhile, which no history holds */
    struct buf *commands; /* lent: where to ask for it; NULL if there is nobody to ask */
};

void chat_take(struct chat *c, struct record r, int64_t now);
/* Asks for the open session's past, and for what is under way. */
void chat_load(struct chat *c);
/* Notes that a command has been sent that starts work. */
void chat_expect(struct chat *c, int64_t now);
/* Closes the question of that raw id. */
void chat_close_question(struct chat *c, struct span id);
/* The newest card of that kind in this session, or NULL. */
struct card *chat_last(const struct chat *c, enum card_kind kind);
void chat_free(struct chat *c);

static inline bool chat_busy(const struct chat *c) {
    return c->phase != PHASE_IDLE || c->expecting;
}

/* The todos, as a raw array. */
static inline struct span chat_tasks(const struct chat *c) {
    return buf_span(&c->transcript.agent.tasks);
}

/* Whether its server is out of reach. */
static inline bool chat_cut_off(const struct chat *c) {
    return c->connection && strcmp(c->connection, "connected") != 0;
}

static inline bool chat_can_withdraw(const struct chat *c) {
    struct raw_walk w = raw_walk(buf_span(&c->queued));
    return raw_next(&w);
}
