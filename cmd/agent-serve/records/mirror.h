/* mirror.h: what a client remembers of its session, so that it can go on when the server has
 * forgotten the client, as after a restart. No I/O. */
#pragma once

#include "transcript/totals.h"
#include "json/json.h"

/* Starts as { 0 }. Drain front and back. */
struct mirror {
    struct buf front; /* events, for stdout */
    struct buf back;  /* commands, for the server */
    jv flags;
    struct buf open;    /* the fields of the first open */
    struct buf changes; /* each set command so far */
    char *session_id;
    bool can_ask, deltas, lingers;
    bool input_ended, leaving;
    bool finished; /* the server has said all */
    int status;
    int starts; /* how often the server has had to configure us */

    jv pending;       /* the messages that are not yet stored, by id */
    jv questions;     /* the ids of those that are open */
    int64_t messages; /* those that the front end has had; -1 if unknown */
    int64_t counted;
    int histories, syncs; /* asked for and not yet answered */
    bool other_history;   /* one of them is about another session */
    bool asked;           /* we have sent a message since the last result */
    bool running, idle, half_said, restarted, answered;
    struct buf answer;
    int64_t replies; /* of the present run, as is what it has spent */
    struct spend spent;
    struct error last_error;
};

/* configure is that record, or missing. Borrows flags. */
void mirror_init(struct mirror *m, jv flags, struct span configure);
void mirror_command(struct mirror *m, struct record r);
void mirror_end_input(struct mirror *m);
void mirror_event(struct mirror *m, struct record r);
/* Appends the first command for a server that does not know us. */
void mirror_restart(struct mirror *m, struct buf *first);
/* Tells the front end that the server is out of reach for good. */
void mirror_fail(struct mirror *m, const struct error *why);
void mirror_free(struct mirror *m);
