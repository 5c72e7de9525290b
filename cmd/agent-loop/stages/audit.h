/* audit.h: what a receipt needs and the conversation does not hold, stored as audit records. The
 * model never sees one, nor does a client. A subagent's go to its parent, which stores them. */
#pragma once

#include "stages/session.h"

/* A call whose result is not stored: the check of --until, or a subagent's. Both are raw. */
void audit_call(struct session *s, const char *by, struct span call, struct span result);
void audit_answer(struct session *s, struct record question, struct record answer);
/* The settings that widen the sandbox, if they are not those that were last stored. */
void audit_access(struct session *s);
/* How the run failed, since nobody may have been there to hear of it. */
void audit_failure(struct session *s);
/* Takes a subagent's. */
void audit_adopt(struct session *s, struct record audit);
