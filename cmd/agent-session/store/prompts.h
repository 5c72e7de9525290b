/* prompts.h: a prompt is the turns of one run: the message that began it, and those that joined. */
#pragma once

#include "store/history.h"

/* Appends the prompts record of agent-protocol(7). */
void prompts_emit(struct buf *out, const struct history *h);
