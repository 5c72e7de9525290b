/* clerk.h: the confined process that serves checkpoint records, from its stdin to its stdout. */
#pragma once

/* A proc_spec's body, to be started in the workspace. Its context is a struct store. */
int clerk_run(void *store);
