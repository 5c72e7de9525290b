/* early.h: a head start for agent-stream. Loading libcurl takes longer than all else that precedes
 * the first request, so the process that is to become agent-loop starts it before its own exec. */
#pragma once

#include "link/link.h"

/* Starts agent-loop, with a child agent-stream already on its way. The caller owns the result. If
 * the loop cannot start, the link gives an error record and ends. */
struct link *early_spawn_loop(struct error *err);
/* In agent-loop, before it starts any child: that agent-stream, or NULL. The caller owns it. */
struct link *early_stream(void);
