/* interrupts.h: keeps a brokered call from failing with EINTR where it otherwise could not.
 *
 * Until the broker has picked a call up, a signal whose handler lacks SA_RESTART makes it fail. So
 * a process that installs such a handler is traced, with its threads and forks, until it execs. It
 * is stopped only for signals, and there the call is made to start again. Without leave to trace,
 * or on another processor than x86-64, the gap stays. */
#pragma once

#include "confine/broker/broker.h"

/* Takes what waitpid() gave for a process or thread, of any kind. */
void interrupts_event(struct broker *b, pid_t pid, int status);
bool interrupts_guards(const struct request *r);
/* Says whether the call, once let through, may wait for good, so that a signal must still end it.
 */
void interrupts_may_block(const struct request *r, bool blocks);
