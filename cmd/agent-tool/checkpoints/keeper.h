/* keeper.h: the confined process that serves checkpoint records, from its stdin to its stdout. */
#pragma once

#include <stdint.h>

struct keeper_orders {
    const char *store;
    uint64_t limit;
};

/* A proc_spec's body, to be started in the workspace. */
int keeper_run(void *orders);
