/* pi_message.h: one of Pi's messages as one of ours. */
#pragma once

#include "base/buf.h"

/* Opens a record for the raw message, with content in place of its own, and returns true; or
 * returns false if the message is one that no model sees. Finish with emit_end(). */
bool pi_message_emit(struct buf *out, struct span message, struct span content);
/* The same for raw content, a string or blocks, as a user record that opens with lead. */
void pi_user_emit(struct buf *out, const char *lead, struct span content);
