/* questions.h: a question goes to every client, and the first answer goes back to whoever asked.
 * Clients get an answer record for each, so that all of them close their dialogs.
 * An answer may also bring words for the model, or take up the mode that the question offered. */
#pragma once

#include "core/inbox.h"

/* In place of a peer's number, for the loop's own question. */
enum { ASKED_BY_LOOP = 0 };

struct questions {
    struct core *core;
    struct inbox *inbox;
    struct held_list open;
    bool allowed;          /* the answer to the loop's own last question */
    struct buf own_answer; /* that record, or empty */
};

/* from is NULL for the loop's own. */
void questions_ask(struct questions *q, const struct peer *from, struct record question);
void questions_answer(struct questions *q, struct record answer);
/* Denies the questions of that peer; with a key, only those that have that raw value for it. */
void questions_withdraw(struct questions *q, unsigned peer, const char *key, struct span value);
void questions_deny_all(struct questions *q);
bool questions_open(const struct questions *q, unsigned peer);
