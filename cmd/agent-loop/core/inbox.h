/* inbox.h: the commands that wait their turn, in the order in which they came. A user's message
 * that is sent twice is taken once, and one that cannot be delivered is shown to the clients. */
#pragma once

#include "core/core.h"
#include "core/held.h"

struct inbox {
    struct core *core;
    struct held_list queue;
    jv seen, seen_before; /* the ids of the latest messages, as objects' keys */
};

/* from is 0 for a plugin. */
void inbox_add(struct inbox *in, unsigned from, struct record r);
/* These go ahead of all else, as what the user has just answered: a message, given as a raw string,
 * and a change of the permission mode. */
void inbox_say_first(struct inbox *in, struct span text);
void inbox_set_mode(struct inbox *in, const char *mode);
/* The first command, lent. It has a NULL json.ptr if there is none. */
struct record inbox_peek(struct inbox *in);
/* Takes that off the queue or, if it is a message marked "after", one that overtakes it. The caller
 * owns it. */
struct held *inbox_take(struct inbox *in);
/* Takes the first command if it may join a run: a message, a tell or a set. Any other waits for
 * the run to end, as does all behind it; only a message marked "after" is overtaken. */
struct held *inbox_take_steering(struct inbox *in);
/* Undoes either for a message, which it borrows. */
void inbox_put_back(struct inbox *in, const struct held *message);
/* Notes the id of a message that is stored; and forgets that of one which may be sent again. */
void inbox_remember(struct inbox *in, struct record message);
void inbox_forget(struct inbox *in, struct record message);
/* If r is a user's message, tells the clients that it will not be sent. */
void inbox_report_unsent(struct inbox *in, struct record r);
/* Answers the command withdraw. */
void inbox_withdraw(struct inbox *in, unsigned client);
/* Empties the queue, and reports each message as unsent. */
void inbox_drop(struct inbox *in);
void inbox_free(struct inbox *in);
