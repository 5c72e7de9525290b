/* foreign.h: Claude Code's and Codex's sessions. Neither shape is a contract, so lines that are
 * unknown or torn are passed over. Reasoning is left behind, since it is signed or encrypted for
 * their prompts, and so is what they told the model of its surroundings. */
#pragma once

#include "base/buf.h"

/* Each line names its parent, and the conversation is the path from the last to the root. */
bool claude_recognize(struct span text);
/* Each line has a payload, and they stand in order. */
bool codex_recognize(struct span text);

/* Both append our records, and return the number of lines that were no JSON. */
size_t claude_convert(struct buf *out, struct span text);
size_t codex_convert(struct buf *out, struct span text);
