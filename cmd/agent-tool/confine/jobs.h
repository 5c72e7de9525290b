/* jobs.h: what a command left running. For use in a runner, whose parent is its warden. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

/* Appends "PID COMMAND" lines for what still runs of all that was started since the process first,
 * such as a shell that has just ended. Costs next to nothing if few processes were. */
void jobs_list(pid_t first, struct buf *out);
