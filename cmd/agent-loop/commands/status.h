/* status.h: the status record, and the queries, which wait only for a session to be open. */
#pragma once

#include "stages/model.h"
#include "tools/calls.h"

struct status {
    struct core *core;
    const struct inbox *inbox;
    const struct questions *questions;
    const struct catalog *catalog;
    const struct calls *calls;
    struct session *session;
    struct model *model;

    bool stale;      /* something that the record shows may have changed */
    struct buf last; /* the record that clients have */
    struct held_list queries;
};

/* Adds a status record to the events, if that would say anything new. */
void status_publish(struct status *s);

/* Takes r if it is a query. */
bool status_take_query(struct status *s, unsigned client, struct record r);
/* Answers those that can be answered. A query that follows an open command is about the session
 * which that opens, unless a run would keep it waiting. */
void status_answer_queries(struct status *s, bool running);
/* Call it after each of the session stage's records too. */
void status_answer_syncs(struct status *s);
/* Whether a client still waits for an answer. */
bool status_owes_answers(const struct status *s);
void status_free(struct status *s);
