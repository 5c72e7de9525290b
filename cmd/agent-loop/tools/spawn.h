/* spawn.h: spawn_agent. A child is another agent-loop, given its parent's settings, narrowed by a
 * profile. */
#pragma once

#include "machine/peer.h"
#include "record/record.h"
#include "run/spend.h"

struct machine;

/* The part of a call. */
struct child {
    struct peer *peer; /* NULL unless it is running */
    int64_t deadline, checked;
    bool asking; /* it has a question open, so its time stands still */
    bool late;   /* it has been told to stop for that */
    enum { RATION_NONE, RATION_WANTED, RATION_GIVEN } ration; /* for its next request */
    struct spend spend;
};

void spawn_record(struct machine *m, struct peer *from, struct record r);
void spawn_gone(struct machine *m, struct peer *p, const char *how);
void spawn_stop_all(struct machine *m, bool by_force);
/* Stops the children whose time is up; and says when the next one's is, or CLOCK_NEVER. */
void spawn_check_time(struct machine *m);
int64_t spawn_deadline(const struct machine *m);
