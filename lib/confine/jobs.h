/* jobs.h: what a command left running. For use in a runner, whose parent is its warden. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

/* Appends "PID COMMAND" lines for what still runs of all that was started since the process first,
 * such as a shell that has just ended. Costs next to nothing if few processes were. */
void jobs_list(pid_t first, struct buf *out);

/* Fills out, which is empty, with the arguments of any process, each followed by a space. */
void jobs_command(pid_t pid, struct buf *out);

/* The jobs of a warden that was itself killed, which nobody else would end. They become
 * our children after os_adopt_orphans(). */

/* Ends each child that is more confined than we are, and those that this orphans in turn. Other
 * children, such as the terminal service or one from before an exec, are left alone. */
void strays_end(void);
