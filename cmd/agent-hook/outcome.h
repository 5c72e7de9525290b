/* outcome.h: the records in which the stage gives its decisions. No I/O. */
#pragma once

#include "hooks/chain.h"

/* The events that the three kinds of record stand for. The caller owns each. input is what the
 * call was given, for a result that does not repeat it. */
struct event outcome_event_of_call(struct span call);
struct event outcome_event_of_result(struct span result, struct span input);
struct event outcome_event_of_hook(struct span hook);

/* Each of these appends one record, from the one that came and its finished chain. private
 * says that an end hook matches the tool. */
void outcome_call(struct buf *out, struct span call, const struct chain *c, bool private);
void outcome_result(struct buf *out, struct span result, const struct chain *c, bool private);
void outcome_verdict(struct buf *out, struct span hook, const struct chain *c);
void outcome_blocked(struct buf *out, struct span call, const char *reason);
