/* asking.h: a running command wants what the policy lacks, and waits while the user is asked. The
 * warden sends a struct need to its owner, with a socket. One byte back is a yes; a close is a no.
 */
#pragma once

#include "confine/broker/broker.h"
#include "confine/need.h"

/* For the thread caller, which descends from child. value is cut to fit. */
struct need asking_need(pid_t child, pid_t caller, int kind, const char *value);
/* Waits for the answer, so it is for a thread of its own. channel is -1 if nobody can be asked. */
bool asking_wait(int channel, const struct need *need);

/* For a handler: 0 if the user allows it, -EACCES if not, or REQUEST_ANSWERED while they are asked.
 * Then the handler is run again, and gets their answer from here. */
long asking_hold(const struct request *r, int kind, const char *value);
/* Whether this is such a second run, after a yes to a question of that kind. */
bool asking_was_allowed(const struct request *r, int kind);
/* Call when b->resumed[0] is readable. */
void asking_resume(struct broker *b);
/* For how long, in all, this warden has had a question open. */
int64_t asking_waited_ms(void);
