/* finish.h: a reply that has ended, as records. */
#pragma once

#include "reply/reply.h"
#include "talk/ids.h"
#include "wire/wire.h"

/* Appends the assistant record. Its calls get ids that are not among used; with used NULL, the
 * reply may make no calls. Of target, only wire is needed. */
void finish_reply(struct buf *out, const struct reply *r, const struct target *target,
                  const struct ids *used);
/* Appends a tool_call record for each call of an assistant record, or an error tool_result for one
 * that cannot be run. */
void finish_calls(struct buf *out, struct record assistant);
