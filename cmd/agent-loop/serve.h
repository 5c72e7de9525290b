/* serve.h: the one poll loop. It turns descriptors, signals and time into the machine's inputs,
 * and carries out what the machine leaves on its peers. */
#pragma once

#include "link/link.h"
#include "machine.h"

/* A link on stdin and stdout that never blocks where stdout is a pipe. The caller owns it. */
struct link *serve_stdio(void);
/* Takes stdio. first is a record that was read from stdio ahead of time, or has a NULL json.ptr.
 * Returns the exit status, or -1. */
int serve(struct machine *m, struct link *stdio, struct record first, struct error *err);
