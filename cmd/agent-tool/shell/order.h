/* order.h: a command that does nothing but wait for a job, or stop it. A job is no child of the
 * next shell, so we carry that out ourselves. */
#pragma once

#include <sys/types.h>

struct order {
    enum { ORDER_NONE, ORDER_WAIT, ORDER_KILL } verb;
    pid_t id; /* 0 for a bare wait */
};

/* command may be NULL. */
struct order order_of(const char *command);
