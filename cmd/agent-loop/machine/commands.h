/* commands.h: what clients ask for. Some commands act at once, queries wait only for a session to
 * be open, and the rest wait in one queue, so that they take effect in the order they came. */
#pragma once

#include "machine/held.h"
#include "machine/peer.h"

struct machine;

struct commands {
    struct held_list queue, queries;
    struct held *current; /* the one that the job serves, until a run takes its message */
    jv seen, seen_before; /* the ids of the latest user messages, as objects' keys */
    bool stale;           /* the stages do not have the present settings */
};

/* Begins the first job, which opens the session that the raw object names. */
void commands_boot(struct machine *m, struct span open);
void commands_record(struct machine *m, struct peer *from, struct record r);
/* Queues a user message, unless its id has been seen. */
void commands_add_message(struct machine *m, unsigned from, struct record user);
void commands_remember(struct machine *m, struct record user);
/* For a message that was not stored, and so may be sent again. */
void commands_forget(struct machine *m, struct record user);
void commands_cancel(struct machine *m);
/* If r is a user's message, shows the clients that it will not be sent. */
void commands_return(struct machine *m, struct record r);
/* On the way out. Each message is returned. */
void commands_drop_queue(struct machine *m);

/* With no job: starts on the next command, and says whether there was one. */
bool commands_next(struct machine *m);
/* During a run: the next message if one may join it, which the caller owns, or NULL. */
struct held *commands_take_steering(struct machine *m);
/* Undoes that. Borrows message. */
void commands_put_back(struct machine *m, const struct held *message);
void commands_answer_queries(struct machine *m);
/* Whether a client still waits for the answer to a query. */
bool commands_owed(const struct machine *m);
void commands_free(struct commands *c);
