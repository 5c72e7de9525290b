/* answer.h: a tool_call record in, its one tool_result out. */
#pragma once

#include "client/pool.h"

/* Whether a normalized call is for one of our tools. */
bool answer_is_ours(struct span call);
void answer_call(struct pool *p, struct span call, const struct waiter *w, struct buf *out);
