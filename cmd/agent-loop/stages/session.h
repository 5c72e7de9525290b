/* session.h: the session stage, and what the open session holds. A record takes effect, and is
 * shown, only once it is stored. */
#pragma once

#include "core/inbox.h"
#include "stages/stages.h"
#include "transcript/context.h"

struct session {
    struct core *core;
    struct stages *stages;
    struct inbox *inbox;

    bool open;
    bool opening;           /* the stage has been asked to open one */
    bool switching;         /* it has been, or is about to be, so queries wait */
    bool entered;           /* a header has come, of which the machine has yet to take note */
    bool has_file;          /* so it can be resumed, should the stage die */
    struct buf target;      /* the open record for the next session_open() */
    struct held_list asked; /* what the stage has yet to answer, in order */
    size_t unstored;        /* how many of those are records to store */
    struct error complaint; /* about the first of them */

    struct buf header;      /* the session record */
    char *name;             /* or NULL */
    jv todos;               /* an array, or invalid */
    unsigned todos_version; /* counts the todos records */
    struct context context;
    unsigned forgettings;     /* how often instructions may have left it */
    int64_t written_at;       /* when its file last was, as it was opened */
    struct held_list cleared; /* messages that have left the context: see session_load_cleared() */
    size_t cleared_bytes;
    bool loading;              /* those */
    struct spend owed;         /* on a summary for a fork; the next user record carries it */
    struct buf thinking, text; /* the reply that is being shown and is not yet stored, escaped */
    uint64_t audited;          /* a hash of what audit_access() last stored */
};

/* Chooses what to open: fields is a raw object, or missing for a new session. */
void session_choose(struct session *s, struct span fields);
void session_open(struct session *s);
/* For a subagent that is continued: takes back a record that it once stored. */
void session_restore(struct session *s, struct record r);
/* Whether records go to a file. */
bool session_saves(const struct session *s);
/* line is a record of a kind that sessions store. If it cannot be, the activity fails. */
void session_add(struct session *s, struct span line);
/* Adds to out the last reply's tool_call blocks that have no result. */
void session_open_calls(const struct session *s, struct held_list *out);
/* Stores a failed result for each call of the last reply that has none. */
void session_fail_open_calls(struct session *s, const char *message);
void session_emit_todos(struct buf *out, const struct session *s);

/* Fills in cleared by the next step, from the file. An unsaved session always has the latest. */
void session_load_cleared(struct session *s);
void session_unload_cleared(struct session *s);
/* Opens a clearing or a compaction that replaces the first so many messages, and cost that much. */
void session_begin_cut(struct buf *out, const struct session *s, const char *type, size_t cut,
                       struct spend spend);

void session_show_delta(struct session *s, struct record delta);
/* The reply so far is stored, or void. */
void session_forget_deltas(struct session *s);

/* The commands name, history, list_sessions and sync. */
void session_query(struct session *s, unsigned client, struct record r);
/* A sync keeps its place among the stage's answers, so that no event falls between a history and
 * it. This takes the next one whose turn has come, and returns its client; or 0. */
unsigned session_next_sync(struct session *s);

bool session_take(struct session *s, struct record r);
void session_lost(struct session *s, const struct error *why);
void session_free(struct session *s);
